"""The points at which a job's polynomials are evaluated: a w^2k + b w^k + c, for k from 0 to 1023."""

import struct
from itertools import count
from math import gcd

PRIME = 1_032_193
GENERATOR = 11


def _remap(value: int) -> int:
    exponent = value % (PRIME - 2) + 1
    while (common := gcd(exponent, PRIME - 1)) > 1:
        exponent //= common
    return pow(GENERATOR, exponent, PRIME)


def parameters(header: bytes) -> tuple[int, int, int, int]:
    """a, b, c and w."""
    words = struct.unpack("<4Q", header)
    a, b, w = _remap(words[0]), _remap(words[1]), _remap(words[3])
    candidates = (_remap(value % 2**64) for value in count(words[2]))
    return a, b, next(c for c in candidates if (b * b - 4 * a * c) % PRIME), w
