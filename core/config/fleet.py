"""A folder of configs: which of its files are rigs, and what each is called and reached at."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from pydantic import ValidationError

from hashrig.config.document import ConfigError, Fault, Origin
from hashrig.config.layers import Layers, Merged
from hashrig.config.model import Identity
from hashrig.config.reading import parse_yaml, read_text
from hashrig.config.references import RIG, Filler
from hashrig.config.sections.api import ApiConfig
from hashrig.config.validation_messages import EXTENDS, explain
from hashrig.text import printable

RIGS = "rigs"
MAX_FILES = 100_000

_SUFFIXES = (".yaml", ".yml")
_OTHER_TOOLS = {"group_vars", "host_vars", "roles", "collections", "node_modules"}
_TOP_KEY = re.compile(r"""^[{"']*(\w+)\+?["']?\s*:""", re.MULTILINE)


@dataclass(frozen=True)
class FleetFiles:
    rigs: list[Path]
    others: list[Path]
    """YAML files, and any files among the rigs, that are neither a rig nor part of one."""


@dataclass(frozen=True)
class FleetRig:
    file: Path
    name: str
    """The file's stem, if the file gives no name."""
    api: ApiConfig | None
    problem: str | None
    """One line. With a problem there is no `api`."""


def read_rigs(folder: Path) -> list[FleetRig]:
    """Needs only the secrets of `rig` and `api`. Raises ConfigError if the folder has no rigs."""
    layers = Layers(only=Identity.model_fields.keys())
    secrets: dict[Path, str] = {}
    return [_read_rig(file, layers, secrets) for file in classify_files(folder, layers).rigs]


def _read_rig(file: Path, layers: Layers, secrets: dict[Path, str]) -> FleetRig:
    name = file.stem
    try:
        merged = layers.merged(file)
        filler = Filler(merged.root, files=secrets)
        name = known_name(filler) or name
        faults = [*nameless(merged), *merged.faults, *filler.faults]
        if not faults:
            return FleetRig(file, name, Identity.model_validate(filler.root.plain()).api, None)
    except ValidationError as error:
        faults = [filler.root.fault(*problem) for problem in explain(error, Identity)]
    except ConfigError as error:
        faults = list(error.faults)
    return FleetRig(file, name, None, "; ".join(map(str, ConfigError.of(faults).faults[:3])))


def known_name(filler: Filler) -> str:
    return "" if (RIG,) in filler.unknown else filler.root.text(RIG)


def nameless(merged: Merged) -> Iterator[Fault]:
    """The fault of a rig with no name. The default would name a whole fleet after the machine reading it."""
    if not merged.root.text(RIG):
        file = merged.files[-1]
        advice = f"is missing; in a fleet each rig has its name, as in 'rig: {printable(file.stem)}'"
        if RIGS not in file.parts:
            advice += f" (if this is a layer that no rig extends yet, move the rigs into {RIGS}/)"
        yield Fault(Origin(file, 1), (RIG,), advice)


def classify_files(folder: Path, layers: Layers) -> FleetFiles:
    """A file that others extend is a rig only if it has a name of its own. Raises ConfigError."""
    home = folder if folder.resolve().name == RIGS else folder / RIGS
    inside = f"{home}{os.sep}" if home != Path() else ""
    files = sorted(_files(folder), key=str)
    listed = {file for file in files if str(file).startswith(inside)}
    yaml_files = [file for file in files if file.suffix.lower() in _SUFFIXES]
    configs = [file for file in yaml_files if file in listed or _looks_like_a_config(file)]
    bases = {file: _bases(file, layers) for file in configs}
    extended = {base for found in bases.values() for base in found}
    canonical = {file: layers.canonical_path(file) for file in configs}

    candidates = listed or set(configs)

    def is_rig(file: Path) -> bool:
        if file in candidates:
            return canonical[file] not in extended or _has_name(file)
        return canonical[file] not in extended and _has_name(file)

    rigs = set(filter(is_rig, configs))
    used = {base for file in rigs for base in bases[file]}
    # Files that extend only each other are in a cycle, which must be reported.
    rigs |= {file for file in configs if file in candidates and canonical[file] in bases[file] - used}
    if not rigs:
        raise ConfigError(f"{printable(folder)}: no rig's config is here; put them in {RIGS}/, as NAME.yaml")
    others = [
        file for file in sorted({*yaml_files, *listed} - rigs) if layers.canonical_path(file) not in used
    ]
    return FleetFiles([file for file in configs if file in rigs], others)


def _files(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise ConfigError(f"{printable(error.filename)}: cannot read the folder: {error.strerror}")

    count, seen = 0, set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real, count = os.path.realpath(parent), count + len(names) + 1
        if count > MAX_FILES:
            raise ConfigError(f"{printable(folder)}: a fleet may not hold more than {MAX_FILES} files")
        if real in seen or "pyvenv.cfg" in names:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _OTHER_TOOLS)
        here = Path(parent)
        yield from (here / name for name in names if name[0] != ".")


def _looks_like_a_config(file: Path) -> bool:
    try:
        keys = _top_keys(file)
    except ConfigError:
        return True
    return bool(keys & {RIG, EXTENDS, "pools", "devices"}) or any(
        get_close_matches(key, (EXTENDS, "pools"), cutoff=0.8) for key in keys
    )


def _top_keys(file: Path) -> set[str]:
    """Found by pattern, since a rig's file may be broken and another tool's may be YAML that we refuse."""
    text = read_text(file)
    keys = _TOP_KEY.findall(text.replace("\r", "\n"))
    if not keys:
        with suppress(ConfigError):
            keys = list(parse_yaml(text, file).keys)
    return {key.lower() for key in keys}


def _has_name(file: Path) -> bool:
    with suppress(ConfigError):
        return RIG in _top_keys(file)
    return False


def _bases(file: Path, layers: Layers) -> set[Path]:
    """Every file that this one extends, directly or not, as far as the files can be read."""
    found: set[Path] = set()
    waiting = [file]
    while waiting:
        try:
            new = {base for base, _ in layers.layer(waiting.pop()).bases} - found
        except ConfigError:
            continue
        found |= new
        waiting += new
    return found
