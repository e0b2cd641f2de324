"""Follows `extends` from a rig's file to the files that it is made of, and merges them."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from hashrig.config.document import ConfigError, Fault, Node, Origin
from hashrig.config.merging import merge
from hashrig.config.model import check_version
from hashrig.config.reading import local_path, read_yaml
from hashrig.config.validation_messages import EXTENDS, SECTION_EXPECTED
from hashrig.config.values import KeyProblem
from hashrig.text import printable

MAX_LEVELS = 16
MAX_FILES = 64


@dataclass(frozen=True, eq=False)
class Layer:
    file: Path
    """The path that messages show."""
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
        self._canonical: dict[Path, Path] = {}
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

    def canonical_path(self, file: Path) -> Path:
        """The path that stands for this file in `Layer.bases`."""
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
            return self.layer(self.canonical_path(file))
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
            raise _error(name.origin, "expected the name of a file, or a list of them")
        if "${" in name.value:
            raise _error(name.origin, "takes no ${...}: a rig is made of the same files on every machine")
        return self._locate(file.parent, name.value.strip().replace("\\", "/"))

    def _locate(self, folder: Path, name: str) -> Path:
        """The same path for every name of one file. It is relative if `folder` is."""
        if (folder, name) not in self._located:
            real = Path(os.path.realpath(local_path(folder, name)))
            relative = not folder.is_absolute() and real.is_relative_to(Path.cwd().parent)
            shown = Path(os.path.relpath(real)) if relative else real
            self._located[folder, name] = self._canonical.setdefault(real, shown)
        return self._located[folder, name]

    def _visit(self, layer: Layer, ancestors: list[Layer], order: list[Layer]) -> None:
        """A file that is reached twice applies once, at first, so that it undoes nothing laid over it."""
        ancestors = [*ancestors, layer]
        for file, origin in layer.bases:
            read = isinstance(self._layers.get(file), Layer)
            if not read and not os.path.isfile(file):  # noqa: PTH113 (it never raises)
                raise _error(origin, f"there is no file {printable(file)}")
            base = self.layer(file)
            if base in ancestors:
                raise _cycle_error(ancestors[ancestors.index(base) :])
            if base in order:
                continue
            if len(ancestors) >= MAX_LEVELS:
                raise _error(origin, f"files may not extend each other more than {MAX_LEVELS} deep")
            if len(order) + len(ancestors) >= MAX_FILES:
                raise _error(origin, _TOO_MANY)
            self._visit(base, ancestors, order)
        order.append(layer)

    def _merge(self, order: tuple[Layer, ...]) -> Merged:
        if order not in self._merged:
            below, top = self._merge(order[:-1]), order[-1]
            faults = list(below.faults)
            root = merge(below.root, top.values, faults)
            self._merged[order] = Merged(root, (*below.files, top.file), tuple(faults))
        return self._merged[order]


_TOO_MANY = f"a config may not be made of more than {MAX_FILES} files"


def _error(origin: Origin | None, message: str) -> ConfigError:
    return ConfigError.of([Fault(origin, (EXTENDS,), message)])


def _cycle_error(cycle: list[Layer]) -> ConfigError:
    """The message starts at the same file, whichever rig led into the cycle."""
    first = min(range(len(cycle)), key=lambda index: cycle[index].file)
    files = [layer.file for layer in (*cycle[first:], *cycle[: first + 1])]
    lines = dict(cycle[first].bases)
    return _error(lines.get(files[1]), f"a cycle: {' -> '.join(map(printable, files))}")
