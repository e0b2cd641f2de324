"""A dataset outlives jobs: the device builds it from a small cache, and the host checks from that cache."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Epoch:
    """Seed and sizes are kept apart, because Etchash derives them from different numbers."""

    number: int
    seed: bytes
    cache_bytes: int
    dataset_bytes: int


@dataclass(frozen=True)
class Cache:
    epoch: Epoch
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Dataset:
    name: str
    """Algorithms that build the same cache from the same seed and size share this name, and so the file."""
    epoch_blocks: int
    epoch: Callable[[int], Epoch]
    """Raises ValueError past the last epoch that the plugin supports."""
    epoch_of_seed: Callable[[bytes], int]
    """Raises ValueError for a seed that no supported epoch has."""
    build_cache: Callable[[Epoch], bytes]
    item: Callable[[Cache, int], bytes]
    """One item of the dataset, computed on the host, to check the device's copy against."""
    item_bytes: int = 64
    fewest_items: int = 68
    """The smallest dataset that the kernel and the checker work with. Oclgrind builds this one."""
