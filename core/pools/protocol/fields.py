"""Reads the values in a pool message. A bad one raises ValueError naming the field, never its value."""

import math
import re
from fractions import Fraction

from hashrig.pools.protocol import limits
from hashrig.pools.protocol.job import Nonces

_HEX = re.compile("(?:0[xX])?([0-9a-fA-F]*)")


def hex_digits(value: object, name: str) -> str:
    """The digits in lower case, without any 0x."""
    if not isinstance(value, str) or not (found := _HEX.fullmatch(value)):
        raise ValueError(f"{name} is not hex")
    return found[1].lower()


def octets(value: object, name: str, size: int | None = None) -> bytes:
    digits = hex_digits(value, name)
    if size is not None and len(digits) != 2 * size:
        raise ValueError(f"{name} has {len(digits)} hex digits, not {2 * size}")
    if len(digits) % 2:
        raise ValueError(f"{name} has an odd number of hex digits")
    return bytes.fromhex(digits)


def hex_number(value: object, name: str, bits: int) -> int:
    """Leading zeros may be left out."""
    digits = hex_digits(value, name)
    if not digits or int(digits, 16) >> bits:
        raise ValueError(f"{name} is not a number of at most {bits} bits")
    return int(digits, 16)


def target(value: object, bits: int = 256) -> int:
    """A big-endian share target of 256 bits or more, cut to the top 256 that a `Job` holds."""
    if number := hex_number(value, "the target", bits) >> (bits - 256):
        return number
    raise ValueError("the target is zero")


def nonce_prefix(value: object, bits: int = 64) -> Nonces:
    """The nonces of `bits` bits that begin with these hex digits."""
    prefix = hex_digits(value, "the extranonce")
    free = bits - 4 * len(prefix)
    if free < limits.FREE_NONCE_BITS:
        raise ValueError(f"the extranonce has more than {(bits - limits.FREE_NONCE_BITS) // 4} digits")
    return Nonces(int(prefix or "0", 16) << free, 1 << free)


def number(value: object, name: str) -> Fraction:
    """A finite number, bare or in a string, exactly as its decimal digits say."""
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        try:
            approximate = float(value)
        except (ValueError, OverflowError):
            approximate = math.nan
        if math.isfinite(approximate):
            return Fraction(value if isinstance(value, int) else repr(approximate))
    raise ValueError(f"{name} is not a number")


def whole(value: object, name: str, low: int, high: int) -> int:
    found = number(value, name)
    if found.denominator != 1 or not low <= found <= high:
        raise ValueError(f"{name} is not a whole number from {low} to {high}")
    return int(found)


def flag(value: object) -> bool:
    return value.strip().lower() in ("true", "1") if isinstance(value, str) else bool(value)


def job_id(value: object) -> str | int:
    """A job id is opaque, and is sent back with the type that it came in."""
    if not isinstance(value, str | int) or len(str(value)) > limits.JOB_ID_CHARACTERS:
        raise ValueError(f"the job id is not text of at most {limits.JOB_ID_CHARACTERS} characters")
    return value


def items(value: object, count: int, name: str = "params") -> list[object]:
    """A list of at least `count` items."""
    if not isinstance(value, list) or len(value) < count:
        raise ValueError(f"{name} is not a list of {count} or more items")
    return value


def members(value: object, name: str = "params") -> dict[str, object]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} is not an object")
    return value


def swap4(data: bytes) -> bytes:
    """Reverse each group of four bytes in place."""
    return b"".join(data[i : i + 4][::-1] for i in range(0, len(data), 4))
