"""scrypt on the host. The header is both password and salt."""

from hashlib import scrypt

from hashrig.algorithm import Cache, Digest, Work


def check(work: Work, nonce: int, _cache: Cache | None) -> Digest:
    header = work.header + nonce.to_bytes(4, "little")
    return Digest(int.from_bytes(scrypt(header, salt=header, n=1024, r=1, p=1, dklen=32), "little"))
