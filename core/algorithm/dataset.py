"""A dataset outlives jobs: the device builds it from a small cache, and the host checks from that cache."""

from collections.abc import Callable
from dataclasses import dataclass, field

from hashrig.algorithm.work import Work


@dataclass(frozen=True)
class Epoch:
    """Seed and sizes are kept apart, because Etchash derives them from different numbers."""

    number: int
    seed: bytes
    cache_bytes: int
    """If it is 0, the dataset has no cache, and `Cache.data` is empty."""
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
    """If it is 1, each block has its own dataset, and the next is built ahead where two fit."""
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
    epoch_of_height: Callable[[int], int] | None = None
    """For a chain whose epoch is not always the height divided by `epoch_blocks`."""
    usual_epoch: int | None = None
    """The epoch that `bench` and `tune` use on a GPU. By default it is the one nearest 5 GiB."""
    epoch_seconds: float = 0.0
    """How long an epoch lasts. Give it where that is less than a day."""

    @property
    def for_each_block(self) -> bool:
        return self.epoch_blocks == 1

    def epoch_at(self, height: int) -> int:
        return self.epoch_of_height(height) if self.epoch_of_height else height // self.epoch_blocks

    def later(self, work: Work, epochs: int = 1) -> Work:
        """The same header as it would be mined so many epochs from now."""
        height = work.height + epochs * self.epoch_blocks
        return Work(
            work.header, self.epoch_at(height) if self.epoch_of_height else work.epoch + epochs, height
        )
