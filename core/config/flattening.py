"""A rig's layers as one file, which can be copied to the rig. It needs no secret to be at hand."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hashrig.config.document import Blank, ConfigError, KeyPath, Node, is_set, place
from hashrig.config.layers import Layers
from hashrig.config.references import REFERENCE, Filler
from hashrig.config.values import FILE_PLACES, HIDDEN, SECRET_PLACES


@dataclass(frozen=True)
class Flat:
    values: dict[str, Any]
    """With every reference as it was written. Relative file names start at the folder of the rig's file."""
    safe_values: dict[str, Any]
    """The same, with the secrets that are written out in the files hidden."""
    layers: tuple[Path, ...]
    variables: tuple[str, ...]
    """The variables that the values use. One that only an overridden value uses is left out."""
    secret_files: tuple[Path, ...]
    """The files that `${file:...}` names, except any whose name needs a variable that is not set."""
    files: tuple[Path, ...]
    """The kernels and certificates that the values name."""


def flatten(file: Path, layers: Layers | None = None) -> Flat:
    """Raises ConfigError if the layers cannot be merged. It does not check the values."""
    merged = (layers or Layers()).merged(file)
    if merged.faults:
        raise ConfigError.of(merged.faults)
    home, filler = merged.files[-1].parent, Filler(merged.root)
    return Flat(
        values=_values(merged.root, (), home, hide=False),
        safe_values=_values(merged.root, (), home, hide=True),
        layers=merged.files,
        variables=tuple(sorted({used.variable for used in filler.used if used.variable})),
        secret_files=tuple(sorted({used.file for used in filler.used if used.file})),
        files=tuple(
            dict.fromkeys(
                node.origin.file.parent / str(node.value)
                for path, node in filler.root.leaves()
                if path[-1] in ("kernel", "tls_ca_file") and node.origin and not isinstance(node.value, Blank)
            )
        ),
    )


def _values(node: Node, path: KeyPath, home: Path, hide: bool) -> Any:
    if isinstance(node.value, dict):
        return {
            key: _values(child, (*path, key), home, hide)
            for key, child in node.value.items()
            if is_set(key, child.value)
        }
    if isinstance(node.value, list):
        return [_values(child, (*path, i), home, hide) for i, child in enumerate(node.value)]
    text = str(node.value)
    if node.origin and (folder := node.origin.file.parent) != home:
        text = REFERENCE.sub(
            lambda found: f"${{file:{_rebased(found['file'], folder, home)}}}" if found["file"] else found[0],
            text,
        )
        if place(path) in FILE_PLACES:
            text = _rebased(text, folder, home)
    return _hidden(text, place(path)) if hide else text


def _rebased(name: str, folder: Path, home: Path) -> str:
    """The file name as seen from `home`. One that starts with a variable is taken to be absolute."""
    if Path(name.strip()).anchor or re.match(r"\s*(~|\$\{(?!rig\}))", name):
        return name
    way = Path(os.path.relpath(os.path.realpath(folder), os.path.realpath(home)))
    return Path(os.path.normpath(way / name.strip())).as_posix()


def _hidden(text: str, where: tuple[str, ...]) -> str:
    if where in SECRET_PLACES:
        return text if _only_references(text) else HIDDEN
    if where != ("pools", "url"):
        return text
    masked = REFERENCE.sub(lambda found: "x" * len(found[0]), text)
    login = re.match(r"(?:[\w+.-]+://)?+[^:]*:(.*)@", masked)
    if login is None or _only_references(text[login.start(1) : login.end(1)]):
        return text
    return text[: login.start(1)] + HIDDEN + text[login.end(1) :]


def _only_references(text: str) -> bool:
    return not REFERENCE.sub(lambda found: "" if found["name"] or found["file"] else "$", text)
