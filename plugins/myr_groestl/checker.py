"""Myriad-Groestl on the host."""

from hashlib import sha256

from hashrig.algorithm import Cache, Digest, Work
from hashrig_plugins.common.groestl_hash import groestl512


def check(work: Work, nonce: int, _cache: Cache | None) -> Digest:
    digest = sha256(groestl512(work.header + nonce.to_bytes(4, "little"))).digest()
    return Digest(int.from_bytes(digest, "little"))
