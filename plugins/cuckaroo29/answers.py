"""Reads files of Cuckaroo's known answers, which may be for graphs of several sizes."""

from collections.abc import Iterator
from typing import Any

from hashrig.algorithm import INVALID, Digest, KnownAnswer, Work
from hashrig_plugins.cuckaroo29.proof import CYCLE_LENGTH, EDGE_BITS, SOLUTION


def parse(edge_bits: int, document: dict[str, Any]) -> Iterator[KnownAnswer]:
    """Only the answers with these edge bits are for the kernel. Those under `invalid` must be refused."""
    for number, vector in enumerate(document["vectors"], 1):
        work, nonce = _work(vector, edge_bits)
        digest = Digest(int.from_bytes(bytes.fromhex(vector["pow_hash"])), work.solution)
        name = f"vector {number} ({work.epoch or edge_bits} edge bits)"
        yield KnownAnswer(name, work, nonce, digest, host_only=bool(work.epoch))
    for number, vector in enumerate(document.get("invalid", ()), 1):
        yield KnownAnswer(f"forged proof {number}", *_work(vector, edge_bits), INVALID, host_only=True)


def _work(vector: dict[str, Any], edge_bits: int) -> tuple[Work, int]:
    bits, edges = vector.get("edge_bits", EDGE_BITS), vector["edges"]
    if type(bits) is not int or not 6 <= bits <= 32:
        raise ValueError("'edge_bits' must be a whole number from 6 to 32")
    if len(edges) != CYCLE_LENGTH or not all(type(edge) is int and 0 <= edge < 2**32 for edge in edges):
        raise ValueError(f"'edges' must be {CYCLE_LENGTH} whole numbers below 2^32")
    epoch = 0 if bits == edge_bits else bits
    work = Work(bytes.fromhex(vector["mining_hash"]), epoch, solution=SOLUTION.pack(*edges))
    return work, int.from_bytes(bytes.fromhex(vector["nonce_hex"]))
