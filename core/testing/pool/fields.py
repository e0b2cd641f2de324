"""Strict readers for what a miner sends."""

import json
import re
from typing import Any

from hashrig.testing.pool.records import Refusal

Message = dict[str, Any]
MAX_REQUEST_BYTES = 16384


def request(data: bytes) -> Message:
    try:
        message = json.loads(data)
    except (ValueError, RecursionError):
        raise Refusal("malformed", "not JSON") from None
    if not isinstance(message, dict) or isinstance(message.get("id"), list | dict):
        raise Refusal("malformed", "not a JSON-RPC request")
    return message


def texts(params: object, *counts: int) -> list[str]:
    if isinstance(params, list) and len(params) in counts and all(isinstance(p, str) for p in params):
        return params
    raise Refusal("malformed", f"expected {' or '.join(map(str, counts))} strings as params")


def digits(name: str, text: str, count: int, prefix: str = "") -> str:
    """Exactly `count` hex digits after the prefix."""
    if not re.fullmatch(f"{prefix}[0-9a-fA-F]{{{count}}}", text):
        raise Refusal("malformed", f"{name} must be {prefix + ' and ' if prefix else ''}{count} hex digits")
    return text.removeprefix(prefix)


def octets(name: str, text: str, size: int, prefix: str = "") -> bytes:
    return bytes.fromhex(digits(name, text, 2 * size, prefix))


def number(name: str, text: str, size: int, prefix: str = "") -> int:
    return int(digits(name, text, 2 * size, prefix), 16)
