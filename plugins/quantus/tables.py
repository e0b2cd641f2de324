"""What the host works out for the kernel: the start of a hash, and the constants of the full rounds."""

import struct
from collections.abc import Sequence

from hashrig_plugins.quantus.constants import FULL_ROUNDS, WIDTH, P
from hashrig_plugins.quantus.nonce import last_words
from hashrig_plugins.quantus.poseidon2 import END_OF_INPUT, add_words, full_layer, midstate

_MOVED_BY_THE_COUNTER = (0, 1, 4, 5)


def prepare(headers: Sequence[bytes]) -> bytes:
    """The kernel's `Job`: the first round's S-box outputs, or their inputs where the counter moves them."""
    header = headers[0]
    inputs = add_words(full_layer(add_words(midstate(header[:64]), last_words(header, 0))), FULL_ROUNDS[0])
    state = (x % P if i in _MOVED_BY_THE_COUNTER else x**7 % P for i, x in enumerate(inputs))
    return struct.pack(f"<{WIDTH}Q", *state)


def stage_constants() -> list[Sequence[int]]:
    """What is added before each of the kernel's later S-box layers, and between its two permutations."""
    return [*FULL_ROUNDS[1:], add_words([0] * WIDTH, END_OF_INPUT), *FULL_ROUNDS]
