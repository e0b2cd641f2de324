"""Strict readers for what a miner sends."""

import base64
import gzip
import io
import json
import re
import zlib
from typing import Any

from hashrig.testing.pool.records import Refusal

Message = dict[str, Any]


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


def named_texts(params: object, *names: str) -> list[str]:
    """The members with these names, each of which must be a string."""
    if isinstance(params, dict) and all(isinstance(params.get(name), str) for name in names):
        return [params[name] for name in names]
    raise Refusal("malformed", f"expected an object with the strings {', '.join(names)} as params")


def digits(name: str, text: str, count: int, prefix: str = "") -> str:
    """Exactly `count` hex digits after the prefix."""
    if not re.fullmatch(f"{prefix}[0-9a-fA-F]{{{count}}}", text):
        raise Refusal("malformed", f"{name} must be {prefix + ' and ' if prefix else ''}{count} hex digits")
    return text.removeprefix(prefix)


def octets(name: str, text: str, size: int, prefix: str = "") -> bytes:
    return bytes.fromhex(digits(name, text, 2 * size, prefix))


def number(name: str, text: str, size: int, prefix: str = "") -> int:
    return int(digits(name, text, 2 * size, prefix), 16)


def base64_octets(name: str, text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise Refusal("malformed", f"{name} is not padded base64") from None


def gunzip(name: str, data: bytes, limit: int) -> bytes:
    """Unpack gzip data that may hold at most `limit` bytes."""
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise Refusal("malformed", f"{name} is not gzip") from None
    if len(unpacked) > limit:
        raise Refusal("malformed", f"{name} unpacks to more than {limit} bytes")
    return unpacked
