"""Reads Quantus's known answers: each has a `mining_hash`, a 64-byte `nonce` and a 64-byte `pow_hash`."""

from collections.abc import Iterator
from typing import Any

from hashrig.algorithm import Digest, KnownAnswer, Work
from hashrig.pools import fields


def parse(document: dict[str, Any]) -> Iterator[KnownAnswer]:
    """The whole nonce goes into the header, and the counter is 0."""
    for index, vector in enumerate(document["vectors"], 1):
        mining_hash, nonce, whole = (
            fields.octets(vector[key], key, size)
            for key, size in (("mining_hash", 32), ("nonce", 64), ("pow_hash", 64))
        )
        digest = Digest(int.from_bytes(whole[:32]), whole)
        yield KnownAnswer(f"vector {index}", Work(mining_hash + nonce), 0, digest)
