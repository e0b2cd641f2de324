"""Double SHA-256 on the host."""

from hashlib import sha256

from hashrig.algorithm import Cache, Digest, Work


def check(work: Work, nonce: int, _cache: Cache | None) -> Digest:
    digest = sha256(sha256(work.header + nonce.to_bytes(4, "little")).digest()).digest()
    return Digest(int.from_bytes(digest, "little"))
