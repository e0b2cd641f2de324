"""RC5 with 32-bit words and 12 rounds on the host, as RFC 2040 describes it."""

import struct

from hashrig.algorithm import Cache, Digest, Work

HEADER = struct.Struct("<4IB")
"""The two words that are encrypted, the two that should come out, and the key's first byte."""
_MASK = 0xFFFFFFFF
_SUBKEYS = 26


def _rotate(word: int, bits: int) -> int:
    return (word & _MASK) * 0x100000001 >> (32 - bits % 32) & _MASK


def _expand(key: bytes) -> list[int]:
    words = [int.from_bytes(key[i : i + 4], "little") for i in range(0, len(key), 4)]
    subkeys = [0xB7E15163 + i * 0x9E3779B9 for i in range(_SUBKEYS)]
    a = b = 0
    for step in range(3 * _SUBKEYS):
        i, j = step % _SUBKEYS, step % len(words)
        a = subkeys[i] = _rotate(subkeys[i] + a + b, 3)
        b = words[j] = _rotate(words[j] + a + b, a + b)
    return subkeys


def encrypt(key: bytes, a: int, b: int) -> tuple[int, int]:
    subkeys = _expand(key)
    a, b = (a + subkeys[0]) & _MASK, (b + subkeys[1]) & _MASK
    for subkey in subkeys[2:]:
        a, b = b, (_rotate(a ^ b, b) + subkey) & _MASK
    return a, b


def check(work: Work, nonce: int, _cache: Cache | None) -> Digest:
    """The bits in which this key's ciphertext differs from the known one, so the right key gives 0."""
    a, b, wanted_a, wanted_b, first_byte = HEADER.unpack(work.header)
    a, b = encrypt(bytes([first_byte]) + nonce.to_bytes(8), a, b)
    return Digest((a ^ wanted_a) << 224 | (b ^ wanted_b) << 192)
