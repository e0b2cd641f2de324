"""The Poseidon2 permutation and its sponge, on the host."""

import struct
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest

from hashrig_plugins.quantus.constants import DIAGONAL, FULL_ROUNDS, PARTIAL_ROUNDS, WIDTH, P

END_OF_INPUT = (1, 1)
"""The words that follow an input of whole blocks."""


def full_layer(state: Sequence[int]) -> list[int]:
    mixed: list[int] = []
    for start in range(0, WIDTH, 4):
        a, b, c, d = state[start : start + 4]
        total = a + b + c + d
        mixed += total + a + 2 * b, total + b + 2 * c, total + c + 2 * d, total + d + 2 * a
    sums = [sum(mixed[i::4]) for i in range(4)]
    return [(x + sums[i % 4]) % P for i, x in enumerate(mixed)]


def partial_layer(state: Sequence[int]) -> list[int]:
    total = sum(state)
    return [(x * d + total) % P for x, d in zip(state, DIAGONAL, strict=True)]


def _full_rounds(state: list[int], rounds: Sequence[Sequence[int]]) -> list[int]:
    for constants in rounds:
        state = full_layer([(x + c) ** 7 for x, c in zip(state, constants, strict=True)])
    return state


def permute(state: Sequence[int]) -> list[int]:
    state = _full_rounds(full_layer(state), FULL_ROUNDS[:4])
    for constant in PARTIAL_ROUNDS:
        state[0] = (state[0] + constant) ** 7 % P
        state = partial_layer(state)
    return _full_rounds(state, FULL_ROUNDS[4:])


def add_words(state: Sequence[int], words: Sequence[int]) -> list[int]:
    return [x + word for x, word in zip_longest(state, words, fillvalue=0)]


@lru_cache(maxsize=64)
def midstate(start: bytes) -> tuple[int, ...]:
    """The state after an input's first blocks. A block is eight little-endian 32-bit words."""
    state = [0] * WIDTH
    for words in struct.iter_unpack("<8I", start):
        state = permute(add_words(state, words))
    return tuple(state)
