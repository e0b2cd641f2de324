"""Reads YAML into nodes. Every value stays text: only the model knows which ones are numbers."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from hashrig.config.document import Blank, ConfigError, Node, Origin, safe_key
from hashrig.text import format_bytes, printable

MAX_FILE_BYTES = 1 << 20
MAX_VALUES = 20_000
MAX_DEPTH = 20

_QUOTE = "put the value in quotes"
_BLANKS = ("", "~", "null", "Null", "NULL")
_MERGE = "<<"


def local_path(folder: Path, name: str) -> Path:
    """The file that a config in `folder` means by this name."""
    return folder / os.path.expanduser(name.strip())  # noqa: PTH111 (it never raises)


def read_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{printable(file)}: cannot read it: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise ConfigError(
            f"{printable(file)}: a config may not be larger than {format_bytes(MAX_FILE_BYTES)}"
        )
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        origin = Origin(file, data.count(b"\n", 0, error.start) + 1)
        raise ConfigError(f"{origin}: this is not UTF-8 or UTF-16 text; save the file as UTF-8") from None


def read_yaml(file: Path) -> Node:
    return parse_yaml(read_text(file), file)


def parse_yaml(text: str, file: Path) -> Node:
    lines = re.split("\r\n|[\r\n\x85\u2028\u2029]", text)
    for number, line in enumerate(lines, 1):
        if found := yaml.reader.Reader.NON_PRINTABLE.search(line):
            raise ConfigError(f"{Origin(file, number)}: remove the control character {printable(found[0])}")
    # libyaml, where PyYAML has it, also takes tabs between a key and its value.
    events = yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    try:
        return _Builder(events, file, lines).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, file, lines) from None


def _syntax_error(error: yaml.MarkedYAMLError, file: Path, lines: list[str]) -> ConfigError:
    """PyYAML's own message quotes the line, which may hold a password."""
    unfinished = re.search("simple key|quoted scalar|flow", error.context or "")
    mark = error.context_mark if unfinished else error.problem_mark
    index = min(mark.line if mark else 0, len(lines) - 1)
    pasted = [i for i in range(index + 1) if re.match(r"[ -]*(\w+:)?[\xa0\u2002-\u200b\u3000]", lines[i])]
    if pasted:
        index, cause = pasted[0], "a no-break or other special space stands here; type a plain one"
    elif lines[index].startswith("```"):
        cause = "remove the ``` lines, which belong to the page that this was copied from"
    elif unfinished and unfinished[0] == "flow" and "${" in lines[index]:
        cause = 'inside [ ] or { }, a reference needs quotes, as in "${NAME}"'
    elif re.match(r"[ -]*\t", lines[index]):
        cause = "indent with spaces, not tabs"
    elif re.match(r"[ -]*\w+:\S", lines[index]):
        cause = "put a space after the colon"
    else:
        problem = re.sub(r"""(character|found) ['"].*""", r"\1", error.problem or "")
        cause = f"{problem}; check the indentation, and put values that hold punctuation in quotes"
    return ConfigError(f"{Origin(file, index + 1)}: not valid YAML: {cause}")


class _Builder:
    def __init__(self, events: Iterator[yaml.Event], file: Path, lines: list[str]) -> None:
        self._events, self._file, self._lines = events, file, lines
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._unused: dict[str, Origin] = {}
        self._count = 0

    def document(self) -> Node:
        roots = [
            self._node(next(self._events), 0)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        roots = [root for root in roots if not isinstance(root.value, Blank)]
        if len(roots) > 1:
            raise ConfigError(f"{roots[1].origin}: a second document starts here; remove the '---' above it")
        for origin in self._unused.values():
            raise ConfigError(f"{origin}: '&' starts a YAML anchor, which nothing uses; {_QUOTE}")
        return roots[0] if roots else Node({}, Origin(self._file, 1))

    def _origin(self, event: yaml.Event) -> Origin:
        return Origin(self._file, event.start_mark.line + 1 if event.start_mark else 1)

    def _node(self, event: yaml.Event, depth: int) -> Node:
        origin, before = self._origin(event), self._count
        anchor = getattr(event, "anchor", None) or ""
        _check_depth(depth, origin)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(anchor, origin, depth)
        self._add(1, origin)
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise ConfigError(f"{origin}: '!' starts a YAML tag, and a config has none; {_QUOTE}")
        if isinstance(event, yaml.ScalarEvent):
            node = Node(self._scalar(event, origin), origin)
            if anchor:
                self._unused[anchor] = origin
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node([self._node(item, depth + 1) for item in self._children()], origin)
        else:
            node = Node(self._mapping(depth + 1), origin)
        if anchor:
            self._anchors[anchor] = node, self._count - before
        return node

    def _add(self, count: int, origin: Origin) -> None:
        self._count += count
        if self._count > MAX_VALUES:
            raise ConfigError(f"{origin}: a config may not hold more than {MAX_VALUES} values")

    def _alias(self, anchor: str, origin: Origin, depth: int) -> Node:
        if anchor not in self._anchors:
            raise ConfigError(f"{origin}: '*' refers to a YAML anchor, and none has that name; {_QUOTE}")
        self._unused.pop(anchor, None)
        node, size = self._anchors[anchor]
        self._add(size, origin)
        _check_depth(depth + _height(node), origin)
        return node

    def _scalar(self, event: yaml.ScalarEvent, origin: Origin) -> str:
        if event.style or event.tag or event.value not in _BLANKS:
            return event.value
        line = self._lines[min(origin.line, len(self._lines)) - 1]
        if not event.value and re.match(r"[ -]*(user|password):\s+#\S", line):
            raise ConfigError(f"{origin}: '#' starts a comment, which leaves this key empty; {_QUOTE}")
        return Blank(event.value)

    def _children(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Node]:
        own: dict[str, Node] = {}
        for event in self._children():
            key, origin = self._node(event, depth).value, self._origin(event)
            if not isinstance(key, str):
                raise ConfigError(f"{origin}: a key must be a plain word; if this is a value, {_QUOTE}")
            if key in own:
                raise ConfigError(
                    f"{origin}: duplicate key '{safe_key(key)}' (first at {own[key].origin}); "
                    "remove one, or start a new list entry with '- '"
                )
            own[str(key)] = Node(self._node(next(self._events), depth).value, origin)
        return _merged(own.pop(_MERGE)) | own if _MERGE in own else own


def _check_depth(depth: int, origin: Origin) -> None:
    if depth > MAX_DEPTH:
        raise ConfigError(f"{origin}: nested more than {MAX_DEPTH} levels deep")


def _height(node: Node) -> int:
    children = list(node.value.values()) if isinstance(node.value, dict) else node.value
    return 1 + max(map(_height, children), default=0) if isinstance(children, list) else 0


def _merged(node: Node) -> dict[str, Node]:
    """The keys that `<<: *anchor` brings. Of several anchors, the first wins."""
    merged: dict[str, Node] = {}
    for source in node.value if isinstance(node.value, list) else [node]:
        if not isinstance(source.value, dict):
            raise ConfigError(f"{node.origin}: '<<' takes a section of keys, as in '<<: *anchor'")
        merged = source.value | merged
    return merged
