"""Groestlcoin's hash on the host."""

from hashrig.algorithm import Cache, Digest, Work
from hashrig_plugins.common.groestl_hash import groestl512


def check(work: Work, nonce: int, _cache: Cache | None) -> Digest:
    digest = groestl512(groestl512(work.header + nonce.to_bytes(4, "little")))
    return Digest(int.from_bytes(digest[:32], "little"))
