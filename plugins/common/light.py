"""Ethash's light cache, and dataset items computed from it, on the host."""

import numpy as np
from numpy.typing import NDArray

from hashrig.algorithm import Cache, Epoch
from hashrig_plugins.common.jit import jit

Words = NDArray[np.uint32]
Lanes = NDArray[np.uint64]
_CACHE_ROUNDS = 3


def keccak_tables() -> tuple[list[int], list[int], list[int]]:
    """From the specification's recurrences: round constants, and each lane's rotation and source."""
    constants, register = [0] * 24, 1
    for step in range(24 * 7):
        constants[step // 7] |= (register & 1) << (2 ** (step % 7) - 1)
        register = (register << 1) ^ (0x171 if register & 0x80 else 0)
    rotations, sources, x, y = [0] * 25, [0] * 25, 1, 0
    for step in range(24):
        source = x + 5 * y
        x, y = y, (2 * x + 3 * y) % 5
        rotations[x + 5 * y], sources[x + 5 * y] = (step + 1) * (step + 2) // 2 % 64, source
    return constants, rotations, sources


_CONSTANTS, _ROTATIONS, _SOURCES = (np.array(table, np.uint64) for table in keccak_tables())


@jit
def _moved(lanes: Lanes, place: int) -> np.uint64:
    """The lane that rho and pi bring to `place`."""
    lane, bits = lanes[_SOURCES[place]], _ROTATIONS[place]
    return np.uint64(lane << bits | lane >> ((np.uint64(64) - bits) & np.uint64(63)))


@jit
def _chi(state: Lanes, lanes: Lanes, row: int) -> None:
    a, b, c = _moved(lanes, row), _moved(lanes, row + 1), _moved(lanes, row + 2)
    d, e = _moved(lanes, row + 3), _moved(lanes, row + 4)
    state[row], state[row + 1], state[row + 2] = a ^ (~b & c), b ^ (~c & d), c ^ (~d & e)
    state[row + 3], state[row + 4] = d ^ (~e & a), e ^ (~a & b)


@jit
def _keccak512(state: Lanes, length: int) -> None:
    """Hash the first `length` lanes in place. `state` has 55 lanes: 25, and room to work in."""
    lanes, parity = state[25:50], state[50:]
    for i in range(length, 25):
        state[i] = i == length
    state[8] ^= np.uint64(1 << 63)
    for constant in _CONSTANTS:
        for x in range(5):
            parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20]
        for x in range(5):
            after = parity[(x + 1) % 5]
            change = parity[(x + 4) % 5] ^ (after << np.uint64(1) | after >> np.uint64(63))
            for row in range(5):
                lanes[x + 5 * row] = state[x + 5 * row] ^ change
        for row in range(5):
            _chi(state, lanes, 5 * row)
        state[0] ^= constant


@jit
def _fill_cache(items: Lanes, seed: Lanes) -> None:
    count = len(items)
    state = np.zeros(55, np.uint64)
    for j in range(4):
        state[j] = seed[j]
    for i in range(count):
        _keccak512(state, 8 if i else 4)
        for j in range(8):
            items[i, j] = state[j]
    for _ in range(_CACHE_ROUNDS):
        for i in range(count):
            other = np.int64(items[i, 0] & np.uint64(0xFFFFFFFF)) % count
            for j in range(8):
                state[j] ^= items[other, j]  # `state` still holds the item before this one
            _keccak512(state, 8)
            for j in range(8):
                items[i, j] = state[j]


@jit
def fnv(a: int, b: int) -> int:
    return (a * 0x01000193 ^ b) & 0xFFFFFFFF


@jit
def item_words(cache: Words, index: int, parents: int) -> Words:
    count = len(cache)
    state = np.zeros(55, np.uint64)
    mix = state[:8].view(np.uint32)
    for j in range(16):
        mix[j] = cache[index % count, j]
    mix[0] ^= index
    _keccak512(state, 8)
    for parent in range(parents):
        source = fnv(index ^ parent, mix[parent % 16]) % count
        for j in range(16):
            mix[j] = fnv(mix[j], cache[source, j])
    _keccak512(state, 8)
    return mix


def cache_words(cache: Cache) -> Words:
    return np.frombuffer(cache.data, np.uint32).reshape(-1, 16)


def build_cache(epoch: Epoch) -> bytes:
    items = np.empty((epoch.cache_bytes // 64, 8), np.uint64)
    _fill_cache(items, np.frombuffer(epoch.seed, np.uint64))
    return items.tobytes()


def dataset_item(cache: Cache, index: int, parents: int) -> bytes:
    return item_words(cache_words(cache), index, parents).tobytes()
