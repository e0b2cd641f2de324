"""What the cgminer and Claymore APIs have in common: requests that need not end with a newline."""

import json
import re
from typing import Any
from urllib.parse import quote

_CUT_SHORT = re.compile(r"[\w.+\\-]*")


class Incomplete(Exception):
    """More must arrive."""


def parse_object(request: bytes, last: bool) -> dict[str, Any] | None:
    """The JSON object that the request starts with, or None if it is no such thing. Raises Incomplete."""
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


def without(separators: str, text: str) -> str:
    """Writes separators as %XX. Many monitors split at them without looking for a backslash."""
    return re.sub(f"[{re.escape(separators)}]", lambda found: quote(found[0]), text)
