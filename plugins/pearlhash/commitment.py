"""The key that ties a product to its job, and the seeds that tie its noise to its matrices."""

import struct
from collections.abc import Sequence

from blake3 import blake3

from hashrig_plugins.pearlhash.proof import InvalidProof

SALT_A = blake3(b"pearl/cert-v3/noise-seed/A").digest()
SALT_B = blake3(b"pearl/cert-v3/noise-seed/B").digest()
_LEVELS = 3


def pattern(rows: Sequence[int]) -> bytes:
    """The six bytes that describe a tile's rows, or its columns. Raises InvalidProof if no tile has them."""
    origin, encoded, span = rows[0], b"", 1
    offsets, covered = [row - origin for row in rows], [0]
    while len(covered) < len(offsets) and len(encoded) < 2 * _LEVELS:
        starts = offsets[:: len(covered)]
        stride = starts[1]
        length = next((i for i, start in enumerate(starts) if start != i * stride), len(starts))
        if stride % span or not 0 < stride // span <= 256 or length > 256:
            break
        if origin % (stride * length) >= stride:
            raise InvalidProof(f"no tile of this pattern starts at {origin}")
        encoded += bytes([stride // span - 1, length - 1])
        covered, span = [i * stride + offset for i in range(length) for offset in covered], stride * length
    if covered != offsets:
        raise InvalidProof("the rows follow no pattern")
    return encoded.ljust(2 * _LEVELS, b"\0")


def job_key(header: bytes, k: int, rank: int, rows: Sequence[int], columns: Sequence[int]) -> bytes:
    """`rows` and `columns` are those of any one tile."""
    return blake3(header + struct.pack("<IH2x6s6s32x", k, rank, pattern(rows), pattern(columns))).digest()


def seeds(key: bytes, root_a: bytes, m: int, root_b: bytes, n: int) -> tuple[bytes, bytes]:
    """The seeds of A's noise and of B's."""
    salted_a = blake3(struct.pack("<32sI28x", root_a, m), key=SALT_A).digest()
    salted_b = blake3(struct.pack("<32sI28x", root_b, n), key=SALT_B).digest()
    seed_b = blake3(key + salted_b).digest()
    return blake3(seed_b + salted_a).digest(), seed_b
