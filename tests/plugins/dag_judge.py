"""Ethash's dataset from its specification, for the judges of its kin. It shares no code with the plugins."""

from functools import cache

import numpy as np
from Crypto.Hash import keccak

FNV_PRIME = np.uint32(0x01000193)


def keccak_of(bits, data):
    return keccak.new(data=bytes(data), digest_bits=bits).digest()


def prime_below(limit):
    return next(n for n in range(limit - 1, 1, -1) if all(n % d for d in range(2, int(n**0.5) + 1)))


@cache
def light_cache(epoch, limit):
    """It has a prime number of items, in less than `limit` bytes."""
    seed, count = bytes(32), prime_below(limit // 64)
    for _ in range(epoch):
        seed = keccak_of(256, seed)
    items = [keccak_of(512, seed)]
    while len(items) < count:
        items.append(keccak_of(512, items[-1]))
    for i in list(range(count)) * 3:
        other = items[int.from_bytes(items[i][:4], "little") % count]
        items[i] = keccak_of(512, (int.from_bytes(items[i - 1]) ^ int.from_bytes(other)).to_bytes(64))
    return np.frombuffer(b"".join(items), "<u4").reshape(-1, 16)


def dag_words(light, parents, first_item, count):
    def hashed(rows):
        return np.frombuffer(b"".join(keccak_of(512, row.tobytes()) for row in rows), "<u4").reshape(-1, 16)

    indices = np.arange(first_item, first_item + count, dtype=np.uint32)
    mix = light[indices % len(light)]
    mix[:, 0] ^= indices
    mix = hashed(mix)
    keys = (indices ^ np.arange(parents, dtype=np.uint32)[:, None]) * FNV_PRIME
    for parent, key in enumerate(keys):
        mix = mix * FNV_PRIME ^ light[(key ^ mix[:, parent % 16]) % len(light)]
    return hashed(mix).ravel()
