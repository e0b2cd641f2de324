"""Ethash on the host, from the light cache."""

import numpy as np
from Crypto.Hash import keccak

from hashrig.algorithm import Cache, Digest, Work
from hashrig_plugins.common.jit import jit
from hashrig_plugins.common.light import Words, cache_words, fnv, item_words

_ACCESSES = 64
_PARENTS = 256


@jit
def _mix_hash(cache: Words, pages: int, seed: Words) -> Words:
    mix = np.empty(32, np.uint32)
    for j in range(32):
        mix[j] = seed[j % 16]
    for access in range(_ACCESSES):
        page = fnv(access ^ seed[0], mix[access % 32]) % pages
        for half in range(2):
            item = item_words(cache, 2 * page + half, _PARENTS)
            for j in range(16):
                mix[16 * half + j] = fnv(mix[16 * half + j], item[j])
    for j in range(8):
        mix[j] = fnv(fnv(fnv(mix[4 * j], mix[4 * j + 1]), mix[4 * j + 2]), mix[4 * j + 3])
    return mix[:8]


def check(work: Work, nonce: int, cache: Cache | None) -> Digest:
    if cache is None:
        raise ValueError("Ethash needs its epoch's cache")
    seed = keccak.new(data=work.header + nonce.to_bytes(8, "little"), digest_bits=512).digest()
    pages = cache.epoch.dataset_bytes // 128
    mix = _mix_hash(cache_words(cache), pages, np.frombuffer(seed, np.uint32)).tobytes()
    return Digest(int.from_bytes(keccak.new(data=seed + mix, digest_bits=256).digest()), mix)
