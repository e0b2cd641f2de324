"""How a counter moves through the 64-byte nonce.

A header is the 32-byte mining hash and the nonce to start from. The counter's halves each step the nonce's
last eight words in a direction that the first linear layer maps onto just two elements. So eight of the first
round's twelve S-boxes are the same for every counter, and the host computes them.
"""

import struct

HEADER_BYTES = 96
COUNTER_BITS = 48
CENTRED_WORDS = struct.pack("<8I", *[2**31] * 8)
"""Last words from which no counter steps out of 32 bits."""

_LOW_STEP = (-4, 17, -11, 3, 4, -17, 11, -3)
_HIGH_STEP = (3, -4, 17, -11, -3, 4, -17, 11)


def last_words(header: bytes, counter: int) -> list[int]:
    """They do not wrap. A word that has left 32 bits can be hashed, but is part of no nonce."""
    high, low = divmod(counter, 1 << COUNTER_BITS // 2)
    starts = struct.unpack("<8I", header[64:])
    return [start + low * a + high * b for start, a, b in zip(starts, _LOW_STEP, _HIGH_STEP, strict=True)]


def whole_nonce(header: bytes, counter: int) -> bytes:
    return header[32:64] + struct.pack("<8I", *last_words(header, counter))
