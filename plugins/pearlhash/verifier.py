"""Computes a tile's hash from its proof alone, as a pool does."""

import struct
from collections.abc import Sequence

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

from hashrig_plugins.pearlhash import commitment, merkle
from hashrig_plugins.pearlhash.proof import CHUNK_BYTES, InvalidProof, Opening, Proof, chunks_of

Rows = NDArray[np.int32]


def weight(proof: Proof) -> int:
    """The multiply-adds that a tile counts for. Its hash wins at or below the target times this."""
    return len(proof.a.rows) * len(proof.b.rows) * (proof.k // proof.rank) * 128


def tile_hash(header: bytes, proof: Proof) -> int:
    """Raises InvalidProof, naming the rule that the proof breaks."""
    check_shape(proof.m, proof.n, proof.k, proof.rank, proof.a.rows, proof.b.rows)
    key = commitment.job_key(header, proof.k, proof.rank, proof.a.rows, proof.b.rows)
    a, b = (
        _opened_rows("A", proof.a, key, proof.m, proof.k),
        _opened_rows("B", proof.b, key, proof.n, proof.k),
    )
    seed_a, seed_b = commitment.seeds(key, proof.a.root, proof.m, proof.b.root, proof.n)
    a += noise(seed_a, b"A_tensor", proof.a.rows, proof.k, proof.rank)
    b += noise(seed_b, b"B_tensor", proof.b.rows, proof.k, proof.rank)
    return int.from_bytes(blake3(transcript(a, b, proof.rank), key=seed_a).digest(), "little")


def noise(seed: bytes, label: bytes, rows: Sequence[int], k: int, rank: int) -> Rows:
    def blocks(first: int, count: int, slot: int) -> bytes:
        counters = (bytes(4 * slot) + struct.pack("<I", index + 1) for index in range(first, first + count))
        messages = (struct.pack("32s32s", counter, label) for counter in counters)
        return b"".join(blake3(message, key=seed).digest() for message in messages)

    stream = b"".join(blocks(row * rank // 32, rank // 32, 0) for row in rows)
    dense = (np.frombuffer(stream, np.uint8).reshape(len(rows), rank) & 63).astype(np.int32) - 32
    draws = np.frombuffer(blocks(0, k // 8, 1), "<u4").astype(np.int64)
    plus = draws & rank - 1
    minus = plus ^ 1 + ((rank - 1) * draws >> 32)
    return dense[:, plus] - dense[:, minus]


def transcript(a: Rows, b: Rows, rank: int) -> bytes:
    """The 16 words that sum up the product of a tile's noised rows."""
    sums, words = np.zeros((len(a), len(b)), np.int32), [0] * 16
    for index in range(a.shape[1] // rank):
        columns = slice(index * rank, (index + 1) * rank)
        sums += a[:, columns] @ b[:, columns].T
        word = words[index % 16]
        words[index % 16] = (word << 13 | word >> 19) ^ int(np.bitwise_xor.reduce(sums, axis=None))
        words[index % 16] &= 0xFFFFFFFF
    return struct.pack("<16I", *words)


def check_shape(m: int, n: int, k: int, rank: int, rows: Sequence[int], columns: Sequence[int]) -> None:
    height, width = len(rows), len(columns)
    if rank not in (128, 256, 512, 1024):
        raise InvalidProof(f"the rank {rank} is not a power of two from 128 to 1024")
    if k % 64 or not 16 * rank <= k <= 65536:
        raise InvalidProof(f"k is {k}, not a multiple of 64 from {16 * rank} to 65536")
    if height % 2 or width % 2 or not 32 <= height * width <= 256 or (height + width) * k > 4 << 20:
        raise InvalidProof(f"a tile cannot be {height} by {width}")
    if max(m, n) > 1 << 24:
        raise InvalidProof("a matrix has more than 2^24 rows")
    if max(rows) >= m or max(columns) >= n:
        raise InvalidProof("the tile lies outside the product")


def _opened_rows(name: str, opening: Opening, key: bytes, matrix_rows: int, k: int) -> Rows:
    indices, data = chunks_of(opening.rows, k), b"".join(opening.chunks)
    if opening.matrix_chunks != -(-matrix_rows * k // CHUNK_BYTES):
        raise InvalidProof(f"{name} cannot have {opening.matrix_chunks} chunks")
    if opening.indices != indices or len(opening.chunks) != len(indices):
        raise InvalidProof(f"the chunks of {name} are not those that the tile's rows touch")
    if merkle.opened_root(key, data, indices, opening.matrix_chunks, opening.siblings) != opening.root:
        raise InvalidProof(f"the chunks of {name} do not lead to its root under this job's key")
    places = (divmod(row * k, CHUNK_BYTES) for row in opening.rows)
    starts = (indices.index(chunk) * CHUNK_BYTES + offset for chunk, offset in places)
    rows = np.array([np.frombuffer(data, np.int8, k, start) for start in starts], np.int32)
    if np.abs(rows).max() > 64:
        raise InvalidProof(f"an entry of {name} is outside -64 to 64")
    return rows
