"""Groestl-512 on the host, for messages of one block, written from the specification."""

import numpy as np
from numpy.typing import NDArray

_Bytes = NDArray[np.uint8]
_MIX_ROW = (2, 2, 3, 4, 5, 3, 5, 7)
_ROUNDS = 14


def _times(a: int, b: int) -> int:
    product = 0
    while b:
        product ^= a * (b & 1)
        a, b = (a << 1) ^ (0x11B if a & 0x80 else 0), b >> 1
    return product


def _substitute(x: int) -> int:
    inverse = 1
    for _ in range(7):  # x ** 254
        x = _times(x, x)
        inverse = _times(inverse, x)
    return 0x63 ^ sum(((inverse & (0xF1F1 >> (8 - bit))).bit_count() & 1) << bit for bit in range(8))


_SBOX = [_substitute(x) for x in range(256)]
_COLUMNS = np.array(
    [[[_times(s, _MIX_ROW[(row - out) % 8]) for out in range(8)] for s in _SBOX] for row in range(8)],
    np.uint8,
).view(np.uint64)[..., 0]
"""What a byte in a given row adds to its column, through SubBytes and MixBytes."""
_ROWS = np.arange(8)


def _permutation(shifts: tuple[int, ...], constant_row: int, fill: int) -> tuple[NDArray[np.intp], _Bytes]:
    constants = np.full((_ROUNDS, 16, 8), fill, np.uint8)
    constants[:, :, constant_row] ^= (np.arange(_ROUNDS)[:, None] ^ np.arange(16) << 4).astype(np.uint8)
    return (np.arange(16)[:, None] + shifts) % 16 * 8 + _ROWS, constants.reshape(_ROUNDS, 128)


_P = _permutation((0, 1, 2, 3, 4, 5, 6, 11), 0, 0x00)
_Q = _permutation((1, 3, 5, 11, 0, 2, 4, 6), 7, 0xFF)


def _permute(state: _Bytes, sources: NDArray[np.intp], constants: _Bytes) -> _Bytes:
    for constant in constants:
        state = np.bitwise_xor.reduce(_COLUMNS[_ROWS, (state ^ constant)[sources]], axis=1).view(np.uint8)
    return state


def groestl512(message: bytes) -> bytes:
    """For at most 119 bytes."""
    block = np.frombuffer(message + b"\x80" + bytes(119 - len(message)) + (1).to_bytes(8), np.uint8)
    chain = np.frombuffer((512).to_bytes(128), np.uint8)
    chain = chain ^ _permute(chain ^ block, *_P) ^ _permute(block, *_Q)
    return bytes((chain ^ _permute(chain, *_P))[64:])
