"""The parts of SHA-256 that no nonce changes, worked out on the host."""

import struct
from collections.abc import Sequence
from math import isqrt

_MASK = 0xFFFFFFFF
_PRIMES = [n for n in range(2, 312) if all(n % d for d in range(2, isqrt(n) + 1))]
_IV = tuple(isqrt(p << 64) & _MASK for p in _PRIMES[:8])
_K = tuple(int(p ** (1 / 3) * 2**32) & _MASK for p in _PRIMES)
_TWICE = 0x100000001
"""A word times this is the word twice over, so that a shift rotates it."""


def _rounds(state: Sequence[int], words: Sequence[int]) -> tuple[int, ...]:
    a, b, c, d, e, f, g, h = state
    for constant, word in zip(_K, words, strict=False):
        aa, ee = a * _TWICE, e * _TWICE
        t1 = h + (ee >> 6 ^ ee >> 11 ^ ee >> 25) + (g ^ e & (f ^ g)) + constant + word
        t2 = (aa >> 2 ^ aa >> 13 ^ aa >> 22) + (a & b | c & (a | b))
        a, b, c, d, e, f, g, h = (t1 + t2) & _MASK, a, b, c, (d + t1) & _MASK, e, f, g
    return a, b, c, d, e, f, g, h


def _schedule(block: bytes) -> list[int]:
    w = list(struct.unpack(">16I", block))
    for _ in range(48):
        x, y = w[-15], w[-2]
        xx, yy = x * _TWICE, y * _TWICE
        w.append((w[-16] + (xx >> 7 ^ xx >> 18 ^ x >> 3) + w[-7] + (yy >> 17 ^ yy >> 19 ^ y >> 10)) & _MASK)
    return w


def round_inputs(block: bytes) -> list[int]:
    """What each of the 64 rounds adds for this block: its constant plus its word of the schedule."""
    return [(constant + word) & _MASK for constant, word in zip(_K, _schedule(block), strict=True)]


def header_start(header: bytes) -> list[int]:
    """The state after a header's first block, then the state four rounds later with a nonce of 0."""
    after = _rounds(_IV, _schedule(header[:64]))
    midstate = [(start + word) & _MASK for start, word in zip(_IV, after, strict=True)]
    return [*midstate, *_rounds(midstate, (*struct.unpack(">3I", header[64:76]), 0))]
