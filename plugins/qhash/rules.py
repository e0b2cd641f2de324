"""The consensus rules that changed with time. A header's own time picks them."""

from dataclasses import dataclass

HASHED_PART = 0.951
"""The part of all nonces that today's rules do not refuse."""

_ODD_ANGLES_FROM = 1758762000
_ZERO_BYTE_LIMITS = ((1754220531, 8), (1753305380, 24), (1753105444, 32), (0, 33))


@dataclass(frozen=True)
class Rules:
    angle_offset: int
    """A nibble n stands for the angle (2 n + angle_offset) pi / 16."""
    zero_byte_limit: int
    """A nonce is refused if the circuit's 32 bytes have this many zeros, or more."""


def rules_of(header: bytes) -> Rules:
    time = int.from_bytes(header[68:72], "little")
    limit = next(limit for start, limit in _ZERO_BYTE_LIMITS if time >= start)
    return Rules(int(time >= _ODD_ANGLES_FROM), limit)
