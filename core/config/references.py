"""Fills in `${NAME}`, `${file:PATH}` and `${rig}`. The result is plain text, and is not expanded again."""

import os
import re
import socket
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from hashrig.config.document import ConfigError, Fault, Filling, KeyPath, Node, place
from hashrig.config.reading import local_path, read_text
from hashrig.config.values import CONTROL_CHARACTER
from hashrig.text import printable

MAX_LENGTH = 4096
RIG = "rig"

_NAME = "[A-Za-z_][A-Za-z0-9_]*"
REFERENCE = re.compile(
    rf"(?P<escape>\$\$\{{)|\$\{{(?:(?P<name>{_NAME})\}}|file:(?P<file>(?:[^${{}}]|\$(?!\{{)|\$\{{{_NAME}\}})+)\}})?"
)
"""Also matches a `${` that starts no reference, with no group."""

_FORMS = "'${' starts ${NAME}, ${file:PATH} or ${rig}; write '$${' for the characters themselves"
_PLACEHOLDER = "unknown"
_URL_KEYS = ("url", "proxy", "notify", "heartbeat")
_TEXT_KEYS = (RIG, "name", "user", "password", "token", "payout_address", "coin", "select")
"""Any text will do as the value of these."""


class Filler:
    """Fills in one rig's values. One that cannot be filled in gets a placeholder, or else is left out, so
    that the others can still be checked."""

    def __init__(
        self, root: Node, environment: Mapping[str, str] = os.environ, files: dict[Path, str] | None = None
    ) -> None:
        """Rigs that share `files` read each file once."""
        self._environment, self._files = environment, {} if files is None else files
        self.faults: list[Fault] = []
        self.used: list[Filling] = []
        self.unknown: set[KeyPath] = set()
        """The values that could not be filled in."""
        self._left_out: set[KeyPath] = set()
        self._rig: str | None = None
        named = self._node(root.keys[RIG], (RIG,), root) if root.text(RIG) else None
        self._rig = str(named.value).strip() if named else socket.gethostname()
        self.root = self._node(root, (), root) or root

    def explains(self, fault: Fault) -> bool:
        """Whether the fault may be a mere result of a value that could not be filled in."""
        return any(
            fault.path[: len(path)] == path
            or (fault.asks_for_key and path in self._left_out and _beside(path, fault.path))
            for path in self.unknown
        )

    def _node(self, node: Node, path: KeyPath, section: Node) -> Node | None:
        if isinstance(node.value, dict):
            keys = {key: self._node(child, (*path, key), node) for key, child in node.value.items()}
            return Node({key: child for key, child in keys.items() if child}, node.origin)
        if isinstance(node.value, list):
            entries = [self._node(child, (*path, i), node) for i, child in enumerate(node.value)]
            return Node([child or Node(_PLACEHOLDER, node.origin) for child in entries], node.origin)
        if not isinstance(node.value, str) or "${" not in node.value:
            return node
        faults, used = len(self.faults), len(self.used)
        text: str | None = self._text(node.value, node, path, place(path)[-1] in _URL_KEYS)
        if len(self.faults) > faults:
            self.unknown.add(path)
            text = _placeholder(str(text), node.value, path, section)
        if text is None:
            self._left_out.add(path)
            return None
        return Node(text, node.origin, tuple(self.used[used:]))

    def _text(self, written: str, node: Node, path: KeyPath, url: bool = False) -> str:
        if len(written) > MAX_LENGTH:
            return self._refuse(node, path, f"may not be longer than {MAX_LENGTH} characters")

        def replacement(found: re.Match[str]) -> str:
            text = self._reference(found, node, path)
            return quote(text, safe="") if url and _in_password(found) else text

        return REFERENCE.sub(replacement, written)

    def _reference(self, found: re.Match[str], node: Node, path: KeyPath) -> str:
        if found["escape"]:
            return "${"
        if found["name"] == RIG:
            return self._refuse(node, path, "cannot hold ${rig}") if self._rig is None else self._rig
        if name := found["name"]:
            filling, what = Filling(name, None, self._environment.get(name)), f"the variable {name}"
            lack = "is not set" + ("; the rig's name is ${rig}" if name.lower() == RIG else "")
        elif found["file"]:
            faults = len(self.faults)
            name = self._text(found["file"], node, path)
            if len(self.faults) > faults:
                return _PLACEHOLDER
            filling, lack = self._file(local_path(node.origin.file.parent if node.origin else Path(), name))
            what = f"the file {printable(filling.file)}"
        else:
            return self._refuse(node, path, _FORMS)
        self.used.append(filling)
        if filling.text is None:
            return self._refuse(node, path, f"{what} {lack}", absent=True)
        if not filling.text.strip() and (filling.file or path[-1] != "password"):
            return self._refuse(node, path, f"{what} is empty", absent=True)
        if len(filling.text) > MAX_LENGTH:
            return self._refuse(node, path, f"{what} holds more than {MAX_LENGTH} characters")
        if CONTROL_CHARACTER.search(filling.text):
            return self._refuse(node, path, f"{what} must hold one line of UTF-8, with no control characters")
        return filling.text

    def _file(self, file: Path) -> tuple[Filling, str]:
        """Also returns the reason if the file cannot be read."""
        try:
            if file not in self._files:
                self._files[file] = "\n".join(filter(str.strip, re.split("[\r\n]", read_text(file))))
        except (ConfigError, ValueError) as error:
            cause = error.__context__
            reason = cause.strerror if isinstance(cause, OSError) else "it is not one line of UTF-8 or UTF-16"
            return Filling(None, file, None), f"cannot be read: {reason}"
        return Filling(None, file, self._files[file]), ""

    def _refuse(self, node: Node, path: KeyPath, message: str, absent: bool = False) -> str:
        self.faults.append(Fault(node.origin, path, message, absent))
        return _PLACEHOLDER


def _beside(left_out: KeyPath, path: KeyPath) -> bool:
    return left_out[:-1] in (path, path[:-1])


def _in_password(found: re.Match[str]) -> bool:
    """Whether a reference stands between the ':' and the '@' of a URL's login."""
    before, after = (
        REFERENCE.sub("x", part) for part in (found.string[: found.start()], found.string[found.end() :])
    )
    return ":" in before.split("://", 1)[-1] and "@" in after and "/" not in before.split("://", 1)[-1]


def _placeholder(text: str, written: str, path: KeyPath, section: Node) -> str | None:
    """A value that lets its section be checked. None leaves the key out."""
    key = place(path)[-1]
    if key in _TEXT_KEYS:
        return text[:200]
    if key == "proxy":
        return f"socks5://{_PLACEHOLDER}:1"
    if key != "url":
        return None
    if re.fullmatch(r"[\w+]+://(.*@)?[^/]+:[0-9]+(/.*)?", text) and "://" in written:
        return text
    if (
        path[0] != "pools"
        or section.text("payout_address")
        or section.text("dialect").lower().startswith("get")
    ):
        return f"https://{_PLACEHOLDER}"
    return f"stratum+ssl://{'' if section.text('user') else f'{_PLACEHOLDER}@'}{_PLACEHOLDER}:1"
