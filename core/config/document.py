"""Values that remember the file and line that they came from, and errors that point there."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hashrig.errors import HashrigError
from hashrig.redaction import replace_secret
from hashrig.text import printable

KeyPath = tuple[str | int, ...]

MAX_PROBLEMS_SHOWN = 20
LOGIN_KEYS = ("user", "password")


class Blank(str):
    """Nothing, `~` or `null`, unquoted. It means "not set", except in a login, where it stays text."""


class Missing(str):
    """A message that asks for a key or a value that is not there."""


def is_set(key: str, value: object) -> bool:
    return value is not None and (key in LOGIN_KEYS or not isinstance(value, Blank))


@dataclass(frozen=True)
class Origin:
    file: Path
    line: int

    def __str__(self) -> str:
        return f"{printable(self.file)}:{self.line}"


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong, and where."""

    origin: Origin | None
    path: KeyPath
    message: str
    absent: bool = False
    """This machine lacks a variable or a file, which the rig may well have."""
    asks_for_key: bool = False
    """Its message is a `Missing` one."""

    def __str__(self) -> str:
        return ": ".join(str(part) for part in (self.origin, spell(self.path), self.message) if part)

    @property
    def order(self) -> tuple[str, int]:
        return (str(self.origin.file), self.origin.line) if self.origin else ("", 0)


class ConfigError(HashrigError):
    """One line for each problem: file, line, key and cause."""

    def __init__(self, message: str, faults: Iterable[Fault] = ()) -> None:
        super().__init__(message)
        self.faults = tuple(faults) or (Fault(None, (), message),)
        """Every fault, including those that the message leaves out."""

    @classmethod
    def of(cls, faults: Iterable[Fault]) -> "ConfigError":
        ordered = sorted(dict.fromkeys(faults), key=lambda fault: fault.order)
        lines = [str(fault) for n, fault in enumerate(ordered) if n < MAX_PROBLEMS_SHOWN or fault.absent]
        if len(lines) < len(ordered):
            lines.append(f"and {len(ordered) - len(lines)} more")
        return cls("\n".join(lines), ordered)


@dataclass(frozen=True)
class Filling:
    """What a variable or a file put into a value."""

    variable: str | None
    file: Path | None
    text: str | None = field(repr=False)
    """None if this machine lacks it."""

    def __str__(self) -> str:
        return f"${{file:{printable(self.file)}}}" if self.file else f"${{{self.variable}}}"


@dataclass(frozen=True)
class Node:
    """A mapping or list of nodes, or a single value. Nodes of different files can share one tree."""

    value: object = field(repr=False)
    origin: Origin | None = None
    fillings: tuple[Filling, ...] = ()

    @classmethod
    def of(cls, value: object) -> "Node":
        """The tree of values that came from no file."""
        if isinstance(value, Mapping):
            return cls({key: cls.of(item) for key, item in value.items()})
        if isinstance(value, list | tuple):
            return cls([cls.of(item) for item in value])
        return cls(value)

    @property
    def keys(self) -> dict[str, "Node"]:
        """Empty unless this is a mapping."""
        return self.value if isinstance(self.value, dict) else {}

    @property
    def entries(self) -> list["Node"]:
        """The items of a list. A single value counts as a list of one."""
        if isinstance(self.value, Blank):
            return []
        return self.value if isinstance(self.value, list) else [self]

    def text(self, key: str) -> str:
        """The single value under this key, or an empty string."""
        value = self.keys[key].value if key in self.keys else None
        return value.strip() if isinstance(value, str) and not isinstance(value, Blank) else ""

    def plain(self) -> object:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def leaves(self, path: KeyPath = ()) -> Iterator[tuple[KeyPath, "Node"]]:
        if isinstance(self.value, dict | list):
            for key, node in self.keys.items() or enumerate(self.value):
                yield from node.leaves((*path, key))
        else:
            yield path, self

    def nearest(self, path: KeyPath) -> "Node":
        """The value at `path`, or else the nearest section that should hold it."""
        node = self
        for key in path:
            children: Mapping[str, Node] | Mapping[int, Node] = (
                dict(enumerate(node.entries)) if isinstance(key, int) else node.keys
            )
            if key not in children:
                break
            node = children[key]  # type: ignore[index]
        return node

    def origin_of(self, path: KeyPath) -> Origin | None:
        return self.nearest(path).origin

    def fault(self, path: KeyPath, message: str, absent: bool = False) -> Fault:
        """A message that repeats what a variable or a file held shows the reference in its place."""
        node, asks_for_key = self.nearest(path), isinstance(message, Missing)
        for _, leaf in node.leaves():
            for filling in leaf.fillings:
                if filling.text:
                    message = replace_secret(message, filling.text, str(filling))
        return Fault(node.origin, path, message, absent, asks_for_key)

    def error(self, problems: Iterable[tuple[KeyPath, str]]) -> ConfigError:
        return ConfigError.of(self.fault(path, message) for path, message in problems)


def place(path: KeyPath) -> tuple[str, ...]:
    """The path without its list indexes."""
    return tuple(part for part in path if isinstance(part, str))


def spell(path: KeyPath) -> str:
    """The path as messages write it, such as `pools[0].url`."""
    parts = (f"[{part}]" if isinstance(part, int) else f".{safe_key(part)}" for part in path)
    return "".join(parts).removeprefix(".")


def safe_key(key: str) -> str:
    """A key as far as it may be shown: a mistyped `password:secret` is one key to YAML."""
    for index, character in enumerate(key):
        if character in ":=@ ":
            return printable(key[: index + 1], 60) + "..."
    return printable(key, 60)
