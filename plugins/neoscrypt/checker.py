"""NeoScrypt (profile 0) on the host."""

from hashlib import blake2s

import numpy as np
from numpy.typing import NDArray

from hashrig.algorithm import Cache, Digest, Work
from hashrig_plugins.common.jit import jit

_Words = NDArray[np.int64]
_ROWS = 128
_MASK = 0xFFFFFFFF
_SALSA_QUARTERS = np.array(
    [
        (0, 4, 8, 12),
        (5, 9, 13, 1),
        (10, 14, 2, 6),
        (15, 3, 7, 11),
        (0, 1, 2, 3),
        (5, 6, 7, 4),
        (10, 11, 8, 9),
        (15, 12, 13, 14),
    ]
)
_CHACHA_QUARTERS = np.array(
    [
        (0, 4, 8, 12),
        (1, 5, 9, 13),
        (2, 6, 10, 14),
        (3, 7, 11, 15),
        (0, 5, 10, 15),
        (1, 6, 11, 12),
        (2, 7, 8, 13),
        (3, 4, 9, 14),
    ]
)


def _fastkdf(password: bytes, salt: bytes, length: int) -> bytes:
    source = (password * 4)[:256] * 2
    ring = np.frombuffer((salt * 4)[:256], np.uint8).copy()
    position, window = 0, np.arange(256)
    for _ in range(32):
        key = ring[(position + window[:32]) % 256].tobytes()
        output = blake2s(source[position : position + 64], key=key).digest()
        position = sum(output) % 256
        ring[(position + window[:32]) % 256] ^= np.frombuffer(output, np.uint8)
    return bytes(ring[(position + window[:length]) % 256] ^ np.frombuffer(source[:length], np.uint8))


@jit
def _rotate(word: int, bits: int) -> int:
    word &= _MASK
    return (word << bits | word >> (32 - bits)) & _MASK


@jit
def _rounds(x: _Words, chacha: bool) -> None:
    """Twenty rounds. Only the low 32 bits of each word count."""
    for step in range(80):
        quarters = _CHACHA_QUARTERS if chacha else _SALSA_QUARTERS
        i, j, k, m = quarters[step % 8]
        a, b, c, d = x[i], x[j], x[k], x[m]
        if chacha:
            for first, second in ((16, 12), (8, 7)):
                a += b
                d = _rotate(d ^ a, first)
                c += d
                b = _rotate(b ^ c, second)
        else:
            b ^= _rotate(a + d, 7)
            c ^= _rotate(b + a, 9)
            d ^= _rotate(c + b, 13)
            a ^= _rotate(d + c, 18)
        x[i], x[j], x[k], x[m] = a, b, c, d


@jit
def _ro_mix(x: _Words, chacha: bool) -> None:
    rows, core = np.empty((_ROWS, 64), np.int64), np.empty(16, np.int64)
    for step in range(2 * _ROWS):
        chosen = x[48] % _ROWS
        for i in range(64):
            if step < _ROWS:
                rows[step, i] = x[i]
            else:
                x[i] ^= rows[chosen, i]
        for block in range(0, 64, 16):
            for i in range(16):
                core[i] = x[block + i] = x[block + i] ^ x[(block + 48) % 64 + i]
            _rounds(core, chacha)
            for i in range(16):
                x[block + i] = (x[block + i] + core[i]) & _MASK
        for i in range(16, 32):
            x[i], x[i + 16] = x[i + 16], x[i]


def check(work: Work, nonce: int, _cache: Cache | None) -> Digest:
    header = work.header + nonce.to_bytes(4, "little")
    salsa = np.frombuffer(_fastkdf(header, header, 256), "<u4").astype(np.int64)
    chacha = salsa.copy()
    _ro_mix(salsa, False)
    _ro_mix(chacha, True)
    return Digest(int.from_bytes(_fastkdf(header, (salsa ^ chacha).astype("<u4").tobytes(), 32), "little"))
