"""A verifier of Pearl's proofs that shares no code with the plugin. It even has its own BLAKE3 tree."""

import functools
import itertools
import operator
import struct

import numpy as np
from blake3 import blake3

MASK = 0xFFFFFFFF
IV = (0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A)
MIXED = [(i, 4 + (i + d) % 4, 8 + (i + 2 * d) % 4, 12 + (i + 3 * d) % 4) for d in (0, 1) for i in range(4)]
NEXT_ORDER = (2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8)


def compress(chain, block, counter, flags):
    v, words = [*struct.unpack("<8I", chain), *IV, counter, 0, 64, flags | 16], struct.unpack("<16I", block)
    for _ in range(7):
        for step, word in enumerate(words):
            a, b, c, d = MIXED[step // 2]
            first, second = (8, 7) if step % 2 else (16, 12)
            v[a] = v[a] + v[b] + word & MASK
            v[d] = (v[d] ^ v[a]) * 0x100000001 >> first & MASK
            v[c] = v[c] + v[d] & MASK
            v[b] = (v[b] ^ v[c]) * 0x100000001 >> second & MASK
        words = [words[i] for i in NEXT_ORDER]
    return struct.pack("<8I", *map(operator.xor, v[:8], v[8:]))


def root_of(key, chunks, total, siblings):
    level = {}
    for index, chunk in chunks.items():
        level[index] = key
        for i in range(16):
            level[index] = compress(
                level[index], chunk[64 * i : 64 * i + 64], index, (i == 0) + 2 * (i == 15)
            )
    while total > 1:
        above = {}
        for parent in sorted({index // 2 for index in level}):
            pair = [level.get(i) or siblings.pop(0) for i in (2 * parent, 2 * parent + 1) if i < total]
            above[parent] = compress(key, b"".join(pair), 0, 4 + 8 * (total == 2)) if pair[1:] else pair[0]
        level, total = above, (total + 1) // 2
    assert not siblings
    return level[0]


def pattern_of(rows):
    """Peels off one level at a time, the smallest stride first."""
    levels, left, span = [], [row - rows[0] for row in rows], 1
    while len(left) > 1:
        stride = left[1]
        length = len(
            list(itertools.takewhile(lambda pair, s=stride: pair[1] == pair[0] * s, enumerate(left)))
        )
        assert left == [start + i * stride for start in left[::length] for i in range(length)]
        assert stride % span == 0
        assert rows[0] % (stride * length) < stride
        levels += [stride // span - 1, length - 1]
        left, span = left[::length], stride * length
    return struct.pack("6B", *levels, *[0] * (6 - len(levels)))


def noised(entries, rows, seed, side, rank):
    def block(index, slot):
        message = bytearray(64)
        struct.pack_into("<I", message, 4 * slot, index + 1)
        message[32:40] = f"{side}_tensor".encode()
        return blake3(message, key=seed).digest()

    draws = [v for i in range(entries.shape[1] // 8) for v in struct.unpack("<8I", block(i, 1))]
    p = [v % rank for v in draws]
    q = [v % rank ^ (1 + (rank - 1) * v // 2**32) for v in draws]
    stream = b"".join(block(row * rank // 32 + i, 0) for row in rows for i in range(rank // 32))
    dense = (np.frombuffer(stream, np.int8) & 63).reshape(-1, rank)
    return entries + dense.take(p, axis=1) - dense.take(q, axis=1)


def key_and_seeds(header, k, rank, rows, columns, roots_of):
    """`roots_of` turns the job's key into the root and the number of rows of A and of B."""
    config = struct.pack("<IHH", k, rank, 0) + pattern_of(rows) + pattern_of(columns) + bytes(32)
    seed = key = blake3(header + config).digest()
    seeds = {}
    for side, (root, size) in reversed(list(zip("AB", roots_of(key), strict=True))):
        salt = blake3(f"pearl/cert-v3/noise-seed/{side}".encode()).digest()
        seed = seeds[side] = blake3(
            seed + blake3(root + size.to_bytes(32, "little"), key=salt).digest()
        ).digest()
    return key, seeds


def transcripts(a, b, height, width, rank=128):
    """The words of each tile of consecutive rows. Single precision holds a slice's sums exactly."""
    sums = np.zeros((len(a) // height, height, len(b) // width, width), np.int32)
    words = np.zeros((len(a) // height, len(b) // width, 16), "<u4")
    for s in range(a.shape[1] // rank):
        x, y = (each[:, s * rank : (s + 1) * rank].astype(np.float32) for each in (a, b))
        sums += (x @ y.T).astype(np.int32).reshape(sums.shape)
        fold = np.bitwise_xor.reduce(np.bitwise_xor.reduce(sums, axis=1), axis=2).view(np.uint32)
        words[:, :, s % 16] = (words[:, :, s % 16] << 13 | words[:, :, s % 16] >> 19) ^ fold
    return words


def verify(header, proof):
    """The tile's hash and its weight. An invalid proof fails an assertion."""
    place = 0

    def take(size):
        nonlocal place
        place += size
        assert place <= len(proof)
        return proof[place - size : place]

    def number():
        return int.from_bytes(take(8), "little")

    def each(read):
        return [read() for _ in range(number())]

    m, n, k, rank = number(), number(), number(), number()
    openings = [
        (
            each(lambda: take(number())),
            each(number),
            number(),
            take(32),
            each(functools.partial(take, 32)),
            each(number),
        )
        for _ in "AB"
    ]
    assert proof[place:] == b"\0"
    rows, columns = (opening[5] for opening in openings)
    assert rank in (128, 256, 512, 1024)
    assert k % 64 == 0
    assert 16 * rank <= k <= 65536
    assert len(rows) % 2 == len(columns) % 2 == 0
    assert 32 <= len(rows) * len(columns) <= 256
    key, seeds = key_and_seeds(
        header, k, rank, rows, columns, lambda _: [(openings[0][3], m), (openings[1][3], n)]
    )
    operands = []
    for side, size, (data, indices, total, root, siblings, wanted) in zip(
        "AB", (m, n), openings, strict=True
    ):
        chunks = dict(zip(indices, data, strict=True))
        assert wanted[-1] < size <= 2**24
        assert total == (size * k + 1023) // 1024
        assert root_of(key, chunks, total, siblings) == root
        places = (divmod(row * k + column, 1024) for row in wanted for column in range(0, k, 64))
        entries = np.frombuffer(b"".join(chunks[chunk][at : at + 64] for chunk, at in places), np.int8)
        assert -64 <= entries.min() <= entries.max() <= 64
        operands.append(noised(entries.reshape(-1, k), wanted, seeds[side], side, rank))
    words = transcripts(*operands, len(rows), len(columns), rank)
    digest = blake3(words.tobytes(), key=seeds["A"]).digest()
    return int.from_bytes(digest, "little"), len(rows) * len(columns) * (k // rank) * 128
