"""What the cgminer and Claymore APIs share: one request over raw TCP, with nothing to mark its end."""

import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from hashrig.monitor.servers.listener import Connection

_CUT_SHORT = re.compile(r"[\w.+\\-]*")


class Incomplete(Exception):
    """More of the request must arrive before it can be answered."""


async def serve(answer: Callable[[bytes, bool], bytes], connection: Connection) -> None:
    """`answer` is given all that has arrived and whether that is the end, and may raise Incomplete."""
    request = b""
    async for piece in connection.pieces():
        request += piece
        try:
            with connection.budget.timing():
                reply = answer(request, False)
            break
        except Incomplete:
            continue
    else:
        with connection.budget.timing():
            reply = answer(request, True) if request else b""
    await connection.reply(reply)


def parse_object(request: bytes, last: bool) -> dict[str, Any] | None:
    """Return the JSON object that the request starts with, or None if it starts with something else."""
    text = request.decode(errors="replace").strip()
    try:
        value, _ = json.JSONDecoder().raw_decode(text)
    except json.JSONDecodeError as error:
        if not last and (error.msg.startswith("Unterminated") or _CUT_SHORT.fullmatch(text, error.pos)):
            raise Incomplete from None
        return None
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def escape(separators: str, text: str) -> str:
    """Write separators as %XX, since many monitors split at them without looking for a backslash."""
    return re.sub(f"[{re.escape(separators)}]", lambda found: quote(found[0]), text)
