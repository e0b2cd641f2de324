"""Quantus's hash on the host."""

import struct

from hashrig.algorithm import Cache, Digest, Work
from hashrig_plugins.quantus.nonce import last_words
from hashrig_plugins.quantus.poseidon2 import END_OF_INPUT, add_words, midstate, permute


def check(work: Work, nonce: int, _cache: Cache | None) -> Digest:
    """The hash has 64 bytes, all in `extra`. Its top half decides all but one comparison in 2 ** 256."""
    state = permute(add_words(midstate(work.header[:64]), last_words(work.header, nonce)))
    state = permute(add_words(state, END_OF_INPUT))
    whole = struct.pack("<8Q", *state[:4], *permute(state)[:4])
    return Digest(int.from_bytes(whole[:32]), whole)
