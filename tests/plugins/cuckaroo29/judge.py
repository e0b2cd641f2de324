"""Cuckaroo's rules in plain Python, sharing nothing with the plugin."""

import hashlib
import struct
from collections import Counter

MASK = 2**64 - 1


def turn(x, bits):
    return (x << bits | x >> 64 - bits) & MASK


def half_round(a, b, c, d, first, second):
    a, c = a + b & MASK, c + d & MASK
    return c, turn(b, first) ^ a, turn(a, 32), turn(d, second) ^ c


def edge_word(keys, edge):
    (a, b, c, d), outputs = keys, []
    for number in range(edge & ~63, (edge | 63) + 1):
        d ^= number
        for rounds, before in (2, (0, 0)), (4, (number, 0xFF)):
            a, c = a ^ before[0], c ^ before[1]
            for _ in range(rounds):
                a, b, c, d = half_round(*half_round(a, b, c, d, 13, 16), 17, 21)
        outputs.append(a ^ b ^ c ^ d)
    return outputs[edge % 64] ^ (outputs[63] if edge % 64 < 63 else 0)


def proof_hash(mining_hash, nonce, edges, bits):
    """None unless the edges are a proof. The nonce is bytes."""
    if len(edges) != 42 or edges != sorted(set(edges)) or edges[-1] >> bits:
        return None
    keys = struct.unpack("<4Q", hashlib.blake2b(nonce + mining_hash, digest_size=32).digest())
    words = [edge_word(keys, edge) for edge in edges]
    pairs = [{("u", word % 2**bits), ("v", (word >> 32) % 2**bits)} for word in words]
    reached = pairs[0]
    for _ in pairs:
        reached = reached.union(*(pair for pair in pairs if pair & reached))
    if len(reached) != 42 or set(Counter(node for pair in pairs for node in pair).values()) != {2}:
        return None
    digits = "".join(f"{edge:0{bits}b}" for edge in reversed(edges))
    packed = int(digits, 2).to_bytes((len(digits) + 7) // 8, "little")
    return int(hashlib.blake2b(packed, digest_size=32).hexdigest(), 16)
