"""Verifies a proof on the host."""

import hashlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hashrig.algorithm import INVALID, Cache, Digest, Work
from hashrig_plugins.common.jit import jit
from hashrig_plugins.cuckaroo29.proof import BLOCK_EDGES, CYCLE_LENGTH, SOLUTION

_Words = NDArray[np.uint64]


@jit
def _rotated(word: np.uint64, bits: int) -> np.uint64:
    return word << np.uint64(bits) | word >> np.uint64(64 - bits)


@jit
def _block_words(keys: _Words, blocks: NDArray[np.int64]) -> _Words:
    words = np.empty((len(blocks), BLOCK_EDGES), np.uint64)
    for row in range(len(blocks)):
        a, b, c, d = keys[0], keys[1], keys[2], keys[3]
        for column in range(BLOCK_EDGES):
            number = np.uint64(blocks[row] * BLOCK_EDGES + column)
            d ^= number
            for sip_round in range(6):
                if sip_round == 2:
                    a, c = a ^ number, c ^ np.uint64(0xFF)
                a, c = a + b, c + d
                a, b, d = _rotated(a, 32), _rotated(b, 13) ^ a, _rotated(d, 16) ^ c
                a, c = a + d, c + b
                c, b, d = _rotated(c, 32), _rotated(b, 17) ^ c, _rotated(d, 21) ^ a
            words[row, column] = a ^ b ^ c ^ d
        for column in range(BLOCK_EDGES - 1):
            words[row, column] ^= words[row, BLOCK_EDGES - 1]
    return words


def block_nodes(header: bytes, nonce: int, blocks: NDArray[np.int64], edge_bits: int) -> NDArray[np.uint32]:
    """The nodes of these blocks' edges, by block, edge and side."""
    keys = np.frombuffer(hashlib.blake2b(nonce.to_bytes(8) + header, digest_size=32).digest(), "<u8")
    halves = _block_words(keys, blocks).view(np.uint32).reshape(-1, BLOCK_EDGES, 2)
    return halves & np.uint32((1 << edge_bits) - 1)


def is_one_cycle(edges: Sequence[Sequence[int]]) -> bool:
    """Each edge is its U node and its V node. The two sides have nodes of their own."""
    at, side = 0, 0
    for steps in range(1, len(edges) + 1):
        others = [i for i, edge in enumerate(edges) if edge[side] == edges[at][side] and i != at]
        if len(others) != 1:
            return False
        at, side = others[0], 1 - side
        if at == 0:
            return steps == len(edges)
    return False


def check(edge_bits: int, work: Work, nonce: int, cache: Cache | None) -> Digest:
    """A known answer from a graph of another size has its edge bits as its epoch. All other work has 0."""
    edge_bits = work.epoch or edge_bits
    if len(work.solution) != SOLUTION.size:
        return INVALID
    numbers = SOLUTION.unpack(work.solution)
    if any(a >= b for a, b in pairwise((*numbers, 1 << edge_bits))):
        return INVALID
    blocks, places = np.divmod(np.array(numbers, np.int64), BLOCK_EDGES)
    nodes = block_nodes(work.header, nonce, blocks, edge_bits)[np.arange(CYCLE_LENGTH), places]
    if not is_one_cycle(nodes.tolist()):
        return INVALID
    packed = sum(number << edge_bits * i for i, number in enumerate(numbers))
    digest = hashlib.blake2b(packed.to_bytes(-(-edge_bits * CYCLE_LENGTH // 8), "little"), digest_size=32)
    return Digest(int.from_bytes(digest.digest()), work.solution)
