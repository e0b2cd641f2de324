"""The table as a `Dataset`. It has no cache, and its epoch is the block's height."""

import hashlib
import struct
from functools import cache, partial

from hashrig.algorithm import Cache, Dataset, Epoch

ELEMENT_BYTES = 32
LAST_HEIGHT = 2**32 - 1
_FIRST_GROWTH, _LAST_GROWTH, _GROWTH_BLOCKS = 614_400, 4_198_400, 51_200
_CONSTANT = struct.pack(">1024Q", *range(1024))


@cache
def _elements(growths: int) -> int:
    return _elements(growths - 1) // 100 * 105 if growths else 2**26


def _epoch(shrink: int, height: int) -> Epoch:
    if not 0 <= height <= LAST_HEIGHT:
        raise ValueError(f"the height {height} is outside 0 to {LAST_HEIGHT}")
    growths = max(0, (min(height, _LAST_GROWTH) - _FIRST_GROWTH) // _GROWTH_BLOCKS + 1)
    return Epoch(height, height.to_bytes(4), 0, _elements(growths) // shrink * ELEMENT_BYTES)


def _height_of_seed(seed: bytes) -> int:
    if len(seed) != 4:
        raise ValueError("the seed is not a height of 4 bytes")
    return int.from_bytes(seed)


def element(epoch: Epoch, index: int) -> bytes:
    """The 31 bytes of a big-endian number."""
    return hashlib.blake2b(index.to_bytes(4) + epoch.seed + _CONSTANT, digest_size=32).digest()[1:]


def _stored_element(empty: Cache, index: int) -> bytes:
    return element(empty.epoch, index)[::-1] + b"\0"


def table(small: bool) -> Dataset:
    return Dataset(
        name="autolykos2",
        epoch_blocks=1,
        epoch=partial(_epoch, 16381 if small else 1),
        epoch_of_seed=_height_of_seed,
        build_cache=lambda _: b"",
        item=_stored_element,
        item_bytes=ELEMENT_BYTES,
        fewest_items=7,
        usual_epoch=1_945_600,
        epoch_seconds=120,
    )
