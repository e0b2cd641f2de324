"""XelisHash v3 on the host. A header is the 112 bytes of the work without the 8 of its nonce."""

from functools import reduce
from operator import xor

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

from hashrig.algorithm import Cache, Digest, Work
from hashrig_plugins.common.jit import jit
from hashrig_plugins.xelishashv3.arithmetic import (
    ONE,
    U64,
    ZERO,
    divide,
    divide_wide,
    high_product,
    rotate_left,
    square_root,
)

_Pad = NDArray[U64]
_MASK = 2**64 - 1
_QUARTER_ROUNDS = np.array(
    [[i, *(4 * row + (i + turn * row) % 4 for row in (1, 2, 3))] for turn in (0, 1) for i in range(4)]
)


def _doubled(byte: int) -> int:
    return byte << 1 ^ (0x11B if byte & 0x80 else 0)


def _s_box() -> list[int]:
    powers = [1]
    for _ in range(254):
        powers.append(powers[-1] ^ _doubled(powers[-1]))
    inverses = {power: powers[-exponent] for exponent, power in enumerate(powers)} | {0: 0}
    spread = (reduce(xor, (inverses[byte] << bits for bits in range(5))) for byte in range(256))
    return [(wide ^ wide >> 8 ^ 0x63) & 0xFF for wide in spread]


_S_BOX = _s_box()


def _aes_round(block: bytes) -> bytes:
    mixed = []
    for column in range(4):
        x = [_S_BOX[block[4 * (column + row) % 16 + row]] for row in range(4)]
        mixed += [reduce(xor, x) ^ x[row] ^ _doubled(x[row] ^ x[(row + 1) % 4]) for row in range(4)]
    return bytes(map(xor, mixed, b"xelishash-pow-v3"))


@jit
def _chacha8(start: NDArray[np.uint32], blocks: NDArray[np.uint32]) -> None:
    """Write the keystream. Each row of `x` holds one word of every block, which lets the loops vectorise."""
    x = np.empty((16, len(blocks)), np.uint32)
    for word in range(16):
        for counter in range(len(blocks)):
            x[word, counter] = blocks[counter, word] = counter if word == 12 else start[word]
    for turn in range(32):
        a, b, c, d = _QUARTER_ROUNDS[turn % 8]
        for total, term, mixed, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
            totals, terms, mixeds = x[total], x[term], x[mixed]
            for counter in range(len(blocks)):
                totals[counter] += terms[counter]
                word = mixeds[counter] ^ totals[counter]
                mixeds[counter] = word << bits | word >> 32 - bits
    for counter in range(len(blocks)):
        for word in range(16):
            blocks[counter, word] += x[word, counter]


def _filled(work: bytes, pad_words: int) -> _Pad:
    quarters = np.empty((4, pad_words // 32, 16), np.uint32)
    key = blake3(work).digest()
    nonce = key[:12]
    for index, quarter in enumerate(quarters):
        key = blake3(key + work[32 * index : 32 * index + 32].ljust(32, b"\0")).digest()
        _chacha8(np.frombuffer(b"expand 32-byte k" + key + bytes(4) + nonce, np.uint32), quarter)
        nonce = quarter[-1, 13:].tobytes()
    return quarters.reshape(-1).view(U64)


@jit
def _index(x: U64, words: int) -> U64:
    return high_product((x ^ x >> U64(33)) * U64(0xFF51AFD7ED558CCD), U64(words))


@jit
def _murmur(x: U64) -> U64:
    x = (x ^ x >> U64(55)) * U64(0xFF51AFD7ED558CCD)
    x = (x ^ x >> U64(32)) * U64(0xC4CEB9FE1A85EC53)
    return x ^ x >> U64(15)


@jit
def _operation(a: U64, b: U64, c: U64, result: U64, i: U64, j: U64, r: U64) -> U64:
    kind, turned = int(rotate_left(result, c) & U64(15)), rotate_left(result, r)
    if kind == 0:
        return divide(a + i, square_root(b + j), _murmur(c ^ result ^ i ^ j) | ONE)[1]
    if kind == 1:
        return rotate_left((c + i) % square_root(b | U64(2)), i + j) * square_root(a + j)
    if kind == 2:
        return square_root(a + i) * square_root(c + j) ^ b + i + j
    if kind <= 9:
        return ((a + b) * c, (b - c) * a, c - a + b, a - b + c, b * c + a, c * a + b, a * b * c)[
            int(kind) - 3
        ]
    if kind == 10:
        return divide(a, b, c | ONE)[1]
    if kind == 11:
        return divide_wide(b, c, turned, a | U64(2))[1]
    if kind == 12:
        return divide(c, a, b | U64(4))[0]
    if kind == 13:
        return divide_wide(turned, b, a, c | U64(8))[0] if (turned, b) > (a, c | U64(8)) else a ^ b
    if kind == 14:
        return high_product(a, c) + b * c
    return high_product(c, b) + c * rotate_left(result, ZERO - r) + a * b


@jit
def _walk(pad: _Pad, result: U64, i: U64) -> U64:
    half = len(pad) // 2
    lower, upper, r = pad[:half], pad[half:], i * U64(half)
    for step in range(half):
        j, a, c = U64(step), lower[_index(result, half)], pad[r]
        b = upper[_index(a ^ ~rotate_left(result, ZERO - r), half)]
        r = (r + ONE) % U64(len(pad))
        v = _operation(a, b, c, result, i, j, r)
        u = (upper if _murmur(v) >> U64(58) & ONE else lower)[_index(v ^ result, half)]
        result = rotate_left(v ^ result, r)
        m = _index(u ^ U64(0x9E3779B97F4A7C15), half)
        n = _index(m ^ ~result ^ U64(0xD2B74407B1CE6E93), half)
        upper[n] ^= lower[m] ^ rotate_left(u ^ result, ZERO - i - j)
        lower[m] = u ^ result
    return result


def check(pad_words: int, work: Work, nonce: int, cache: Cache | None) -> Digest:
    pad, half = _filled(work.header[:40] + nonce.to_bytes(8) + work.header[40:], pad_words), pad_words // 2
    p, q = int(pad[-1]), int(pad[half - 1]) >> 32
    for i in range(2):
        x = pad[_index(U64(p), half)]
        y = pad[half + _index(x ^ U64(q), half)]
        low, high = np.frombuffer(_aes_round(y.tobytes() + x.tobytes()), U64)
        result = int(_walk(pad, ~(low ^ high), U64(i)))
        p = pow(p, q, result)
        q = int(square_root(U64(result))) * (half + 1) * int(square_root(U64(p))) & _MASK
    return Digest(int.from_bytes(blake3(pad.tobytes()).digest()))
