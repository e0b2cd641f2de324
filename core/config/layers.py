"""Follows `extends` from a rig's file to the files that it is made of, and merges them."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from hashrig.config.document import ConfigError, Fault, Node, Origin
from hashrig.config.merging import merge
from hashrig.config.model import check_version
from hashrig.config.problems import EXTENDS, SECTION_EXPECTED
from hashrig.config.reading import local_path, read_yaml
from hashrig.config.values import KeyProblem
from hashrig.text import printable

MAX_LEVELS = 16
MAX_FILES = 64


@dataclass(frozen=True, eq=False)
class Layer:
    file: Path
    """As messages name it."""
    values: Node
    bases: tuple[tuple[Path, Origin | None], ...]
    """The files that it extends, and the line that names each."""


@dataclass(frozen=True)
class Merged:
    root: Node
    files: tuple[Path, ...] = ()
    """In the order in which they apply, so the rig's own is the last."""
    faults: tuple[Fault, ...] = ()


class Layers:
    """Reads each file once, however many rigs share it. To see a file's changes, make a new one."""

    def __init__(self, only: Collection[str] | None = None) -> None:
        """With `only`, the other top-level keys are left out."""
        self._only = only
        self._layers: dict[Path, Layer | ConfigError] = {}
        self._located: dict[tuple[Path, str], Path] = {}
        self._spellings: dict[Path, Path] = {}
        self._merged: dict[tuple[Layer, ...], Merged] = {(): Merged(Node({}))}

    def merged(self, file: Path) -> Merged:
        """Raises ConfigError if the files cannot be read; other faults are part of the result."""
        order: list[Layer] = []
        self._visit(self.layer(file), [], order)
        return self._merge(tuple(order))

    def layer(self, file: Path) -> Layer:
        """Raises ConfigError."""
        if file not in self._layers:
            try:
                self._layers[file] = self._read(file)
            except ConfigError as error:
                self._layers[file] = error
        found = self._layers[file]
        if isinstance(found, ConfigError):
            raise found.with_traceback(None)
        return found

    def spelling(self, file: Path) -> Path:
        """The name by which `bases` knows this file."""
        return self._locate(file.parent, f"./{file.name}")

    def _read(self, file: Path) -> Layer:
        root = read_yaml(file)
        if not isinstance(root.value, dict):
            raise root.error([((), SECTION_EXPECTED)])
        try:
            check_version(root.text("version"))
        except KeyProblem as problem:
            raise root.error([(("version",), str(problem))]) from None
        names = root.keys[EXTENDS].entries if EXTENDS in root.keys else []
        if names and file.is_symlink() and file.is_file():
            return self.layer(self.spelling(file))
        if len(names) > MAX_FILES:
            raise root.error([((EXTENDS,), _TOO_MANY)])
        bases = tuple((self._base(file, name), name.origin) for name in names)
        kept = {
            key: node
            for key, node in root.keys.items()
            if key != EXTENDS and (self._only is None or key in self._only)
        }
        return Layer(file, Node(kept, root.origin), bases)

    def _base(self, file: Path, name: Node) -> Path:
        if not isinstance(name.value, str) or not name.value.strip() or not name.value.isprintable():
            raise _refusal(name.origin, "expected the name of a file, or a list of them")
        if "${" in name.value:
            raise _refusal(name.origin, "takes no ${...}: a rig is made of the same files on every machine")
        return self._locate(file.parent, name.value.strip().replace("\\", "/"))

    def _locate(self, folder: Path, name: str) -> Path:
        """One spelling for each file, which is relative if `folder` is."""
        if (folder, name) not in self._located:
            real = Path(os.path.realpath(local_path(folder, name)))
            relative = not folder.is_absolute() and real.is_relative_to(Path.cwd().parent)
            spelt = Path(os.path.relpath(real)) if relative else real
            self._located[folder, name] = self._spellings.setdefault(real, spelt)
        return self._located[folder, name]

    def _visit(self, layer: Layer, trail: list[Layer], order: list[Layer]) -> None:
        """A file that is reached twice applies once, at first, so that it undoes nothing laid over it."""
        trail = [*trail, layer]
        for file, origin in layer.bases:
            read = isinstance(self._layers.get(file), Layer)
            if not read and not os.path.isfile(file):  # noqa: PTH113 (it never raises)
                raise _refusal(origin, f"there is no file {printable(file)}")
            base = self.layer(file)
            if base in trail:
                raise _cycle(trail[trail.index(base) :])
            if base in order:
                continue
            if len(trail) >= MAX_LEVELS:
                raise _refusal(origin, f"files may not extend each other more than {MAX_LEVELS} deep")
            if len(order) + len(trail) >= MAX_FILES:
                raise _refusal(origin, _TOO_MANY)
            self._visit(base, trail, order)
        order.append(layer)

    def _merge(self, order: tuple[Layer, ...]) -> Merged:
        if order not in self._merged:
            below, top = self._merge(order[:-1]), order[-1]
            faults = list(below.faults)
            root = merge(below.root, top.values, faults)
            self._merged[order] = Merged(root, (*below.files, top.file), tuple(faults))
        return self._merged[order]


_TOO_MANY = f"a config may not be made of more than {MAX_FILES} files"


def _refusal(origin: Origin | None, message: str) -> ConfigError:
    return ConfigError.of([Fault(origin, (EXTENDS,), message)])


def _cycle(ring: list[Layer]) -> ConfigError:
    """Told from the same file, whichever rig led into it."""
    first = min(range(len(ring)), key=lambda index: ring[index].file)
    files = [layer.file for layer in (*ring[first:], *ring[: first + 1])]
    lines = dict(ring[first].bases)
    return _refusal(lines.get(files[1]), f"a cycle: {' -> '.join(map(printable, files))}")
