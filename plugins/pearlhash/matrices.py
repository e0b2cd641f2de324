"""Matrices before noise, and the proofs that open their rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hashrig_plugins.pearlhash import merkle
from hashrig_plugins.pearlhash.proof import CHUNK_BYTES, Opening, chunks_of

_TREES_KEPT = 6


@dataclass(frozen=True)
class Matrix:
    rows: int
    k: int

    @property
    def chunk_count(self) -> int:
        return -(-self.rows * self.k // CHUNK_BYTES)

    def chunks(self, indices: Sequence[int]) -> tuple[bytes, ...]:
        raise NotImplementedError

    def tree(self, key: bytes) -> merkle.Tree:
        indices = range(self.chunk_count)
        return merkle.Tree(key, [merkle.leaves(key, b"".join(self.chunks(indices)), indices)])

    def open(self, key: bytes, rows: Sequence[int]) -> Opening:
        tree, indices = self.tree(key), chunks_of(rows, self.k)
        return Opening(
            self.chunks(indices), indices, self.chunk_count, tree.root, tree.siblings(indices), tuple(rows)
        )


@dataclass(frozen=True)
class Filled(Matrix):
    """Whole chunks of one value, except that bit i of the nonce is subtracted from entry i."""

    fill: int
    nonce: int = 0

    def chunks(self, indices: Sequence[int]) -> tuple[bytes, ...]:
        plain = bytes([self.fill]) * CHUNK_BYTES
        first = bytes(self.fill - (self.nonce >> bit & 1) for bit in range(64)) + plain[64:]
        return tuple(plain if index else first for index in indices)

    def tree(self, key: bytes) -> merkle.Tree:
        tree = _filled_tree(key, self.chunk_count, self.fill)
        return tree.with_first_chunk(self.chunks([0])[0]) if self.nonce else tree


@lru_cache(_TREES_KEPT)
def _filled_tree(key: bytes, chunks: int, fill: int) -> merkle.Tree:
    """This is most of a proof's cost, and it serves every share of a job."""
    return merkle.Tree(key, [merkle.leaves(key, bytes([fill]) * 64, np.arange(chunks, dtype=np.uint32))])


@dataclass(frozen=True)
class Random(Matrix):
    """Entries from the generator splitmix64, as published test vectors have them."""

    state: int

    def chunks(self, indices: Sequence[int]) -> tuple[bytes, ...]:
        words = CHUNK_BYTES // 8
        places = np.array(indices, np.uint64)[:, None] * words + np.arange(words, dtype=np.uint64)
        mixed: NDArray[Any] = (places + 1) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(self.state)
        mixed = (mixed ^ mixed >> 30) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ mixed >> 27) * np.uint64(0x94D049BB133111EB)
        entries = ((mixed ^ mixed >> 31).astype("<u8").view(np.int8) & 127) - 64
        entries[(places >= self.rows * self.k // 8).repeat(8, axis=1)] = 0
        return tuple(chunk.tobytes() for chunk in entries)
