"""Hashing on the host, and the light caches on disk that it needs."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path

from hashrig import storage
from hashrig.algorithm.dataset import Cache, Dataset, Epoch
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.work import Digest, Work

CACHES_ON_DISK = 8
CACHES_IN_MEMORY = 3


def _path(dataset: Dataset, epoch: Epoch) -> Path:
    seed = hashlib.sha256(epoch.seed).hexdigest()[:16]
    return storage.cache_dir("datasets") / f"{dataset.name}-{seed}-{epoch.cache_bytes}.cache"


def stored_cache(dataset: Dataset, number: int) -> Cache | None:
    """An epoch's cache from disk, or None if it is missing or damaged. Never builds, so never slow."""
    epoch = dataset.epoch(number)
    data = storage.read_sealed(_path(dataset, epoch))
    return None if data is None else Cache(epoch, data)


def load_cache(dataset: Dataset, number: int) -> Cache:
    """An epoch's cache from disk, or built now (seconds) and stored if the disk allows."""
    if cache := stored_cache(dataset, number):
        return cache
    epoch = dataset.epoch(number)
    cache = Cache(epoch, dataset.build_cache(epoch))
    path = _path(dataset, epoch)
    with contextlib.suppress(OSError):
        storage.write_sealed(path, cache.data)
        storage.keep_newest(path.parent, "*.cache", CACHES_ON_DISK)
    return cache


class HostHasher:
    """An algorithm's checker, with the caches of the epochs that it last used."""

    def __init__(self, algorithm: Algorithm, load: Callable[[Dataset, int], Cache] = load_cache) -> None:
        self.algorithm = algorithm
        self._load = load
        self._caches: dict[int, Cache] = {}

    def cache(self, epoch: int) -> Cache | None:
        if self.algorithm.dataset is None:
            return None
        cache = self._caches.pop(epoch, None) or self._load(self.algorithm.dataset, epoch)
        self._caches[epoch] = cache
        if len(self._caches) > CACHES_IN_MEMORY:
            del self._caches[next(iter(self._caches))]
        return cache

    def hash(self, work: Work, nonce: int) -> Digest:
        return self.algorithm.checker(work, nonce, self.cache(work.epoch))
