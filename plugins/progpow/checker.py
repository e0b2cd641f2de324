"""ProgPoW on the host, from the light cache. It interprets the program, drawing it anew in every round."""

import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hashrig.algorithm import Cache, Digest, Epoch, Work
from hashrig_plugins.common.jit import jit
from hashrig_plugins.common.light import Words, cache_words, item_words, keccak_tables
from hashrig_plugins.progpow.variant import Variant

Numbers = NDArray[np.int64]
"""32-bit words, with room for what a sum or a product carries."""

Shape = tuple[int, int, int, int]
"""A variant's `registers`, `table_reads`, `calculations` and `first_operation`."""

_MASK = 0xFFFFFFFF
_BASIS = 0x811C9DC5
_TABLES_KEPT = 8
_CONSTANTS, _ROTATIONS, _SOURCES = (np.array(table, np.uint64).astype(np.int64) for table in keccak_tables())
_tables: dict[tuple[Epoch, int], Numbers] = {}


@jit
def _fnv1a(a: int, b: int) -> int:
    return (a ^ b) * 0x01000193 & _MASK


@jit
def _rotate(x: int, left: int) -> int:
    return (x << (left & 31) | x >> (-left & 31)) & _MASK


@jit
def _keccak800(state: Numbers) -> None:
    parity, moved = np.empty(5, np.int64), np.empty(25, np.int64)
    for step in range(22):
        for x in range(5):
            parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20]
        for i in range(25):
            source = _SOURCES[i]
            change = parity[(source + 4) % 5] ^ _rotate(parity[(source + 1) % 5], 1)
            moved[i] = _rotate(state[source] ^ change, _ROTATIONS[i])
        for i in range(25):
            row = i - i % 5
            state[i] = moved[i] ^ (~moved[row + (i + 1) % 5] & moved[row + (i + 2) % 5])
        state[0] ^= _CONSTANTS[step] & _MASK


@jit
def _seed(state: Numbers, a: int, b: int, c: int, d: int) -> None:
    state[0] = _fnv1a(_BASIS, a)
    state[1] = _fnv1a(state[0], b)
    state[2] = _fnv1a(state[1], c)
    state[3] = _fnv1a(state[2], d)


@jit
def _draw(state: Numbers) -> int:
    """KISS99."""
    state[0] = 36969 * (state[0] & 0xFFFF) + (state[0] >> 16)
    state[1] = 18000 * (state[1] & 0xFFFF) + (state[1] >> 16)
    x = (state[2] ^ state[2] << 17) & _MASK
    x ^= x >> 13
    state[2] = (x ^ x << 5) & _MASK
    state[3] = (69069 * state[3] + 1234567) & _MASK
    value: int = ((((state[0] << 16) + state[1]) ^ state[3]) + state[2]) & _MASK
    return value


@jit
def _merge(a: int, b: int, selector: int) -> int:
    kind, bits = selector % 4, (selector >> 16) % 31 + 1
    if kind < 2:
        return ((a ^ b) * 33 if kind else a * 33 + b) & _MASK
    return _rotate(a, bits if kind == 2 else -bits) ^ b


@jit
def _calculate(a: int, b: int, selector: int) -> int:
    kind = selector % 11
    if kind < 9:
        product = a * b  # Wraps at 64 bits, which keeps both of its words.
        results = (
            a + b,
            product,
            product >> 32,
            min(a, b),
            _rotate(a, b),
            _rotate(a, -b),
            a & b,
            a | b,
            a ^ b,
        )
        return results[kind] & _MASK
    count = 0
    for bit in range(32):
        count += (a >> bit == 0) + (b >> bit == 0) if kind == 9 else (a >> bit & 1) + (b >> bit & 1)
    return count


@jit
def _read(cache: Words, parents: int, first_item: int, words: Numbers) -> None:
    for i in range(len(words) // 16):
        item = item_words(cache, first_item + i, parents)
        for j in range(16):
            words[16 * i + j] = item[j]


@jit
def _round(mix: Numbers, table: Numbers, page: Numbers, number: int, period: int, shape: Shape) -> None:
    registers, table_reads, calculations, first_operation = shape
    random, order = np.empty(4, np.int64), np.empty(2 * registers, np.int64)
    _seed(random, period & _MASK, period >> 32, period & _MASK, period >> 32)
    for i in range(2 * registers):
        order[i] = i % registers
    written, read = order[:registers], order[registers:]
    for size in range(registers, 1, -1):
        i, j = _draw(random) % size, _draw(random) % size
        written[size - 1], written[i] = written[i], written[size - 1]
        read[size - 1], read[j] = read[j], read[size - 1]
    writes = 0
    for step in range(calculations):
        if step < table_reads:
            to, how = written[writes % registers], _draw(random)
            writes += 1
            for lane in range(16):
                mix[lane, to] = _merge(mix[lane, to], table[mix[lane, read[step]] % 4096], how)
        pair = _draw(random) % (registers * (registers - 1))
        a, b = pair % registers, pair // registers
        if b >= a:
            b += 1
        to, what, how = written[writes % registers], _draw(random) + first_operation, _draw(random)
        writes += 1
        for lane in range(16):
            mix[lane, to] = _merge(mix[lane, to], _calculate(mix[lane, a], mix[lane, b], what), how)
    for word in range(4):
        to, how = written[(writes + word - 1) % registers] if word else 0, _draw(random)
        for lane in range(16):
            mix[lane, to] = _merge(mix[lane, to], page[(lane ^ number) % 16 * 4 + word], how)


@jit
def _mix_hash(
    cache: Words, parents: int, table: Numbers, pages: int, period: int, shape: Shape, seed: Numbers
) -> Numbers:
    registers = shape[0]
    mix, random, page = np.empty((16, registers), np.int64), np.empty(4, np.int64), np.empty(64, np.int64)
    for lane in range(16):
        _seed(random, seed[0], seed[1], lane, lane)
        for i in range(registers):
            mix[lane, i] = _draw(random)
    for number in range(64):
        _read(cache, parents, mix[number % 16, 0] % pages * 4, page)
        _round(mix, table, page, number, period, shape)
    digest = np.empty(8, np.int64)
    for lane in range(16):
        folded = _BASIS
        for i in range(registers):
            folded = _fnv1a(folded, mix[lane, i])
        digest[lane % 8] = _fnv1a(_BASIS if lane < 8 else digest[lane % 8], folded)
    return digest


def _table(cache: Cache, parents: int) -> Numbers:
    """The dataset's first 16 KiB. They cost as much as a hash, so those of the last epochs are kept."""
    if (table := _tables.get((cache.epoch, parents))) is None:
        table = np.empty(4096, np.int64)
        _read(cache_words(cache), parents, 0, table)
        if len(_tables) >= _TABLES_KEPT:
            _tables.clear()
        _tables[cache.epoch, parents] = table
    return table


def _absorb(words: Sequence[int], padding: Sequence[int]) -> bytes:
    state = np.array([*words, *padding][:25], np.int64)
    _keccak800(state)
    return struct.pack("<8I", *state[:8])


def check(variant: Variant, work: Work, nonce: int, cache: Cache | None) -> Digest:
    if cache is None:
        raise ValueError("ProgPoW needs its epoch's cache")
    header = struct.unpack("<8I", work.header)
    first = _absorb([*header, nonce & _MASK, nonce >> 32], variant.first_padding)
    seed = struct.unpack("<2I", first[7::-1]) if variant.short_seed else struct.unpack("<8I", first)
    pages, period = cache.epoch.dataset_bytes // 256, work.height // variant.period_blocks
    shape = variant.registers, variant.table_reads, variant.calculations, variant.first_operation
    table = _table(cache, variant.parents)
    mix = _mix_hash(
        cache_words(cache), variant.parents, table, pages, period, shape, np.array(seed, np.int64)
    )
    last = _absorb([*(header if variant.short_seed else ()), *seed, *mix], variant.last_padding)
    return Digest(int.from_bytes(last), struct.pack("<8I", *mix))
