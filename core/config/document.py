"""Values that remember the file and line that they came from, and errors that point there."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hashrig.errors import HashrigError
from hashrig.text import printable

KeyPath = tuple[str | int, ...]

MAX_PROBLEMS_SHOWN = 20


class ConfigError(HashrigError):
    """One line for each problem: file, line, key and cause."""


class Blank(str):
    """Nothing, `~` or `null`, unquoted. It means "not set", except in a login, where it stays text."""


@dataclass(frozen=True)
class Origin:
    file: Path
    line: int

    def __str__(self) -> str:
        return f"{printable(self.file)}:{self.line}"


@dataclass(frozen=True)
class Node:
    """A mapping or list of nodes, or a single value. Nodes of different files can share one tree."""

    value: object = field(repr=False)
    origin: Origin | None = None

    @classmethod
    def of(cls, value: object) -> "Node":
        """The tree of values that came from no file."""
        if isinstance(value, Mapping):
            return cls({key: cls.of(item) for key, item in value.items()})
        if isinstance(value, list | tuple):
            return cls([cls.of(item) for item in value])
        return cls(value)

    def plain(self) -> object:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def origin_of(self, path: KeyPath) -> Origin | None:
        """Where the value at `path` stands, or else the nearest section that should hold it."""
        children = dict(enumerate(self.value)) if isinstance(self.value, list) else self.value
        if path and isinstance(children, dict) and path[0] in children:
            child: Node = children[path[0]]
            return child.origin_of(path[1:])
        return self.origin

    def error(self, problems: Iterable[tuple[KeyPath, str]]) -> ConfigError:
        located = [(self.origin_of(path), path, message) for path, message in problems]
        located.sort(key=lambda problem: problem[0].line if problem[0] else 0)
        lines = [
            ": ".join(str(part) for part in (origin, spell(path), message) if part)
            for origin, path, message in located
        ]
        if len(lines) > MAX_PROBLEMS_SHOWN:
            lines[MAX_PROBLEMS_SHOWN:] = [f"and {len(lines) - MAX_PROBLEMS_SHOWN} more"]
        return ConfigError("\n".join(lines))


def spell(path: KeyPath) -> str:
    """`pools[0].url`"""
    parts = (f"[{part}]" if isinstance(part, int) else f".{safe_key(part)}" for part in path)
    return "".join(parts).removeprefix(".")


def safe_key(key: str) -> str:
    """A key as far as it may be shown: a mistyped `password:secret` is one key to YAML."""
    for index, character in enumerate(key):
        if character in ":=@ ":
            return printable(key[: index + 1], 60) + "..."
    return printable(key, 60)
