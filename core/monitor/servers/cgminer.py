"""cgminer's API, read-only: its requests, and the JSON and text forms of its replies."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from hashrig.monitor.servers.cgminer_fields import Row, devs, pools, summary, version
from hashrig.monitor.servers.raw import Incomplete, escape, parse_object
from hashrig.monitor.status.observer import Report


class _Command(NamedTuple):
    code: int
    message: str
    rows: Callable[[Report], list[Row]]


class _Reply(NamedTuple):
    head: Row
    section: str = ""
    rows: tuple[Row, ...] = ()


_COMMANDS = {
    "version": _Command(22, "CGMiner versions", version),
    "summary": _Command(11, "Summary", summary),
    "devs": _Command(9, "{} GPU(s)", devs),
    "pools": _Command(7, "{} Pool(s)", pools),
}
_CHANGING = re.compile(
    r"quit|restart|save|zero|privileged|debug|setconfig|hotplug|failover-only|pool(priority|quota)"
    r"|(switch|add|enable|disable|remove)pool|(gpu|asc|pga)(enable|disable|restart|intensity|mem|engine|fan|vddc|set)"
)
_INVALID, _BAD_JSON, _DENIED = 14, 23, 45
_MOST_JOINED = 8
_TEXT_REQUEST = re.compile(rb"([A-Za-z0-9_+-]*)(\|| *[\r\n\0]|\Z)")


def answer(report: Callable[[], Report], request: bytes, last: bool) -> bytes:
    """A request that is neither JSON nor one word, such as a browser's, gets no reply."""
    request = request.lstrip()
    if request.startswith(b"{"):
        if (call := parse_object(request, last)) is None:
            return _as_json({"": _failure(report(), _BAD_JSON, "Invalid JSON")})
        return _as_json(_replies(report(), str(call.get("command"))))
    found = _TEXT_REQUEST.match(request)
    if found is None:
        return b""
    command = found[1].decode()
    if not found[2] and not last and _is_partial(command):
        raise Incomplete
    return _as_text(_replies(report(), command))


def _is_partial(text: str) -> bool:
    """Tell whether the text is only the start of a command or of an HTTP method."""
    part = text.rpartition("+")[2]
    return part not in _COMMANDS and (text.isupper() or any(name.startswith(part) for name in _COMMANDS))


def _replies(report: Report, command: str) -> dict[str, _Reply]:
    """Return the replies by command. A command that is not joined with others has the empty name."""
    names = command.lower().split("+")
    if len(names) == 1:
        return {"": _reply(report, names[0])}
    if len(names) > _MOST_JOINED or not all(re.fullmatch("[a-z-]{3,32}", name) for name in names):
        return {"": _reply(report, "")}
    return {name: _reply(report, name) for name in names}


def _reply(report: Report, name: str) -> _Reply:
    if command := _COMMANDS.get(name):
        rows = tuple(command.rows(report))
        return _Reply(_head(report, "S", command.code, command.message.format(len(rows))), name.upper(), rows)
    if _CHANGING.fullmatch(name):
        return _failure(report, _DENIED, f"Access denied to '{name}' command")
    return _failure(report, _INVALID, "Invalid command")


def _failure(report: Report, code: int, message: str) -> _Reply:
    return _Reply(_head(report, "E", code, message))


def _head(report: Report, status: str, code: int, message: str) -> Row:
    when, miner = int(report.status.time), f"hashrig {report.status.version}"
    return {"STATUS": status, "When": when, "Code": code, "Msg": message, "Description": miner}


def _as_json(replies: dict[str, _Reply]) -> bytes:
    def whole(reply: _Reply) -> dict[str, object]:
        return {"STATUS": [reply.head], **({reply.section: reply.rows} if reply.section else {}), "id": 1}

    joined = {name: [whole(reply)] for name, reply in replies.items()}
    value = joined[""][0] if "" in joined else {**joined, "id": 1}
    return json.dumps(value, separators=(",", ":")).encode() + b"\0"


def _as_text(replies: dict[str, _Reply]) -> bytes:
    sections = []
    for name, reply in replies.items():
        title = f"{reply.section}," if reply.section in ("VERSION", "SUMMARY") else ""
        sections += [f"CMD={name}"] if name else []
        sections += [_pairs(reply.head), *(title + _pairs(row) for row in reply.rows)]
    return "".join(f"{section}|" for section in sections).encode() + b"\0"


def _pairs(row: Row) -> str:
    def shown(value: object) -> str:
        return escape(",|=\\", value) if isinstance(value, str) else json.dumps(value)

    return ",".join(f"{key}={shown(value)}" for key, value in row.items())
