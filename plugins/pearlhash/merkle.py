"""BLAKE3's tree, on the host. A proof needs its inner nodes, which the `blake3` package does not give."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hashrig_plugins.common.jit import jit
from hashrig_plugins.pearlhash.proof import InvalidProof

Words = NDArray[np.uint32]

_CHUNK_START, _CHUNK_END, _PARENT, _ROOT, _KEYED = 1, 2, 4, 8, 16
_IV = np.array([0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A], np.uint32)
_PERMUTATION = np.array([2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8])
_LANES = 528
"""Inputs that are hashed side by side. With a power of two, the rows would collide in the cache."""


@jit
def _rotated(word: np.uint32, bits: int) -> np.uint32:
    return np.uint32(np.uint32(word) >> bits | np.uint32(word) << 32 - bits)


@jit
def _compress(state: Words, block: Words, lanes: int) -> None:
    """Each column is one compression, so that the innermost loops become vector instructions."""
    order = np.arange(16)
    for _ in range(7):
        for step in range(8):
            column, shift = step % 4, step // 4
            sa, sb = state[column], state[4 + (column + shift) % 4]
            sc, sd = state[8 + (column + 2 * shift) % 4], state[12 + (column + 3 * shift) % 4]
            x, y = block[order[2 * step]], block[order[2 * step + 1]]
            for lane in range(lanes):
                a = np.uint32(sa[lane] + sb[lane] + x[lane])
                d = _rotated(sd[lane] ^ a, 16)
                c = np.uint32(sc[lane] + d)
                b = _rotated(sb[lane] ^ c, 12)
                a = np.uint32(a + b + y[lane])
                d = _rotated(d ^ a, 8)
                c = np.uint32(c + d)
                sa[lane], sb[lane], sc[lane], sd[lane] = a, _rotated(b ^ c, 7), c, d
        order = order[_PERMUTATION]
    for word in range(8):
        low, high = state[word], state[word + 8]
        for lane in range(lanes):
            low[lane] ^= high[lane]


@jit
def _chain(key: Words, blocks: Words, counters: Words, flags: Words) -> Words:
    """A chaining value for each counter. `blocks` has a row of blocks for each, or is one block for all."""
    values = np.empty((len(counters), 8), np.uint32)
    state, block = np.empty((16, _LANES), np.uint32), np.empty((16, _LANES), np.uint32)
    for first in range(0, len(counters), _LANES):
        lanes = min(_LANES, len(counters) - first)
        for word in range(8):
            state[word] = key[word]
        for index in range(len(flags)):
            if blocks.size > 16 or first + index == 0:
                for lane in range(lanes):
                    for word in range(16):
                        block[word, lane] = blocks[(first + lane) % len(blocks), index, word]
            for word in range(4):
                state[8 + word] = _IV[word]
            for lane in range(lanes):
                state[12, lane] = counters[first + lane]
            state[13], state[14], state[15] = 0, 64, flags[index]
            _compress(state, block, lanes)
        for lane in range(lanes):
            for word in range(8):
                values[first + lane, word] = state[word, lane]
    return values


def _words(data: bytes) -> Words:
    return np.frombuffer(data, "<u4").astype(np.uint32)


def leaves(key: bytes, data: bytes, indices: Sequence[int] | Words) -> Words:
    """The leaves of the chunks with these indices. `data` is those chunks, or 64 bytes that fill them all."""
    flags = np.array([_KEYED | _CHUNK_START, *[_KEYED] * 14, _KEYED | _CHUNK_END], np.uint32)
    blocks = _words(data).reshape(-1, 1 if len(data) == 64 else 16, 16)
    return _chain(_words(key), blocks, np.array(indices, np.uint32), flags)


def _parents(key: bytes, nodes: Words, level_size: int) -> Words:
    """The parent of each pair of nodes, on a level of `level_size`. An odd last node moves up unchanged."""
    pairs = len(nodes) // 2
    flags = np.array([_KEYED | _PARENT | (_ROOT if level_size == 2 else 0)], np.uint32)
    blocks = nodes[: 2 * pairs].reshape(pairs, 1, 16)
    return np.concatenate(
        [_chain(_words(key), blocks, np.zeros(pairs, np.uint32), flags), nodes[2 * pairs :]]
    )


def _walk(indices: Sequence[int], chunks: int) -> Iterator[tuple[int, list[int], list[int]]]:
    """For each level below the root: its size, the nodes that follow from the chunks, and their siblings."""
    known, size = list(indices), chunks
    while size > 1:
        yield size, known, sorted({node ^ 1 for node in known if node ^ 1 < size}.difference(known))
        known, size = sorted({node // 2 for node in known}), (size + 1) // 2


class Tree:
    """Every node above two or more leaves."""

    def __init__(self, key: bytes, levels: list[Words]) -> None:
        self._key, self._levels = key, levels
        while len(levels[-1]) > 1:
            levels.append(_parents(key, levels[-1], len(levels[-1])))

    @property
    def root(self) -> bytes:
        return self._node(len(self._levels) - 1, 0)

    def siblings(self, indices: Sequence[int]) -> tuple[bytes, ...]:
        levels = enumerate(_walk(indices, len(self._levels[0])))
        return tuple(self._node(level, node) for level, (_, _, siblings) in levels for node in siblings)

    def with_first_chunk(self, chunk: bytes) -> "Tree":
        levels, node = [level.copy() for level in self._levels], leaves(self._key, chunk, [0])
        for level in levels:
            level[0] = node[0]
            node = _parents(self._key, level[:2], len(level))
        return Tree(self._key, levels)

    def _node(self, level: int, index: int) -> bytes:
        return bytes(self._levels[level][index].astype("<u4").tobytes())


def opened_root(
    key: bytes, data: bytes, indices: Sequence[int], chunks: int, siblings: Sequence[bytes]
) -> bytes:
    """The root that some chunks and their siblings lead to."""
    levels = list(_walk(indices, chunks))
    if (needed := sum(len(missing) for _, _, missing in levels)) != len(siblings):
        raise InvalidProof(f"an opening has {len(siblings)} siblings, and its chunks need {needed}")
    nodes, given = leaves(key, data, indices), _words(b"".join(siblings)).reshape(-1, 8)
    for size, known, missing in levels:
        level = np.concatenate([nodes, given[: len(missing)]])[np.argsort(known + missing)]
        nodes, given = _parents(key, level, size), given[len(missing) :]
    return bytes(nodes.astype("<u4").tobytes())
