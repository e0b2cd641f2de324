"""Octopus on the host, from the light cache. It evaluates the polynomial by Horner's rule."""

import struct
from functools import lru_cache, reduce

import numpy as np
from Crypto.Hash import keccak
from numpy.typing import NDArray

from hashrig.algorithm import Cache, Digest, Work
from hashrig_plugins.common.jit import jit
from hashrig_plugins.common.light import Words, cache_words, fnv, item_words
from hashrig_plugins.octopus.points import PRIME, parameters

Numbers = NDArray[np.int64]
Lanes = NDArray[np.uint64]
_PARENTS = 256


def _rotate(x: Lanes, bits: int) -> Lanes:
    return x << np.uint64(bits) | x >> np.uint64(64 - bits)


def _sip_round(v: Lanes) -> None:
    for low, high, bits in (0, 1, 13), (2, 3, 16), (0, 3, 21), (2, 1, 17):
        v[low] += v[high]
        v[high] = _rotate(v[high], bits) ^ v[low]
        if high == 1:
            v[low] = _rotate(v[low], 32)


@lru_cache(maxsize=4)
def _coefficients(header: bytes, group: int) -> Numbers:
    nonces = np.uint64(32 * group) + np.arange(32, dtype=np.uint64)
    v, found = np.frombuffer(header, "<u8").repeat(32).reshape(4, 32), []
    v[3] ^= nonces
    for done in range(38):
        if done == 2:
            v[0] ^= nonces
            v[2] ^= np.uint64(0xFF)
        _sip_round(v)
        found.append(v[0] ^ v[1] ^ v[2] ^ v[3])
    return np.concatenate(found[6:]).astype(np.uint32).astype(np.int64) % PRIME


@jit
def _evaluate(coefficients: Numbers, points: Numbers) -> Numbers:
    values = np.zeros(len(points), np.int64)
    for power in range(len(coefficients) - 1, -1, -1):
        for i in range(len(points)):
            values[i] = (values[i] * points[i] + coefficients[power]) % PRIME
    return values


@jit
def _mix_hash(cache: Words, pages: int, seed: Words, values: Numbers) -> Words:
    mix = np.empty(64, np.uint32)
    for j in range(64):
        mix[j] = seed[j % 16]
    for access in range(32):
        page = fnv(seed[0] ^ access ^ values[access], mix[access]) % pages
        for quarter in range(4):
            item = item_words(cache, 4 * page + quarter, _PARENTS)
            for j in range(16):
                mix[16 * quarter + j] = fnv(mix[16 * quarter + j], item[j])
    for j in range(16):
        mix[j] = fnv(fnv(fnv(mix[4 * j], mix[4 * j + 1]), mix[4 * j + 2]), mix[4 * j + 3])
    for j in range(8):
        mix[j] = fnv(mix[j], mix[8 + j])
    return mix[:8]


def check(work: Work, nonce: int, cache: Cache | None) -> Digest:
    if cache is None:
        raise ValueError("Octopus needs its epoch's cache")
    a, b, c, w = parameters(work.header)
    powers = (pow(w, k, PRIME) for k in range(nonce % 32, 1024, 32))
    points = np.array([(a * y * y + b * y + c) % PRIME for y in powers], np.int64)
    values = _evaluate(_coefficients(work.header, nonce // 32), points)
    fold = reduce(lambda total, value: (total * 0x01000193 ^ int(value)) % 2**64, values, 0)
    seed = keccak.new(data=work.header + struct.pack("<Q", fold), digest_bits=512).digest()
    pages = cache.epoch.dataset_bytes // 256
    mix = _mix_hash(cache_words(cache), pages, np.frombuffer(seed, np.uint32), values).tobytes()
    return Digest(int.from_bytes(keccak.new(data=seed + mix, digest_bits=256).digest()), mix)
