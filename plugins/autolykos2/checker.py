"""Autolykos2 on the host. It computes the 33 elements that a hash reads."""

import hashlib

from hashrig.algorithm import Cache, Digest, Work
from hashrig_plugins.autolykos2.table import ELEMENT_BYTES, element


def _blake2b(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=32).digest()


def check(work: Work, nonce: int, cache: Cache | None) -> Digest:
    if cache is None:
        raise ValueError("Autolykos2 needs its block's epoch")
    epoch, message = cache.epoch, work.header + nonce.to_bytes(8)
    count = epoch.dataset_bytes // ELEMENT_BYTES
    seed = _blake2b(element(epoch, int.from_bytes(_blake2b(message)[-8:]) % count) + message) * 2
    indices = (int.from_bytes(seed[start : start + 4]) % count for start in range(32))
    total = sum(int.from_bytes(element(epoch, index)) for index in indices)
    return Digest(int.from_bytes(_blake2b(total.to_bytes(32))))
