"""Hashing on the host, and the light caches on disk that it needs."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hashrig import storage
from hashrig.algorithm.dataset import Cache, Dataset, Epoch
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.work import INVALID, Digest, KnownAnswer, Work
from hashrig.errors import HashrigError

CACHES_ON_DISK = 24
CACHE_BYTES_ON_DISK = 1 << 30
CACHES_IN_MEMORY = 3


def _path(dataset: Dataset, epoch: Epoch) -> Path:
    seed = hashlib.sha256(epoch.seed).hexdigest()[:16]
    return storage.cache_dir("datasets") / f"{dataset.name}-{seed}-{epoch.cache_bytes}.cache"


class CacheMissing(HashrigError):
    """A cache's file is not there, or is damaged."""


@dataclass(frozen=True)
class CacheFile:
    """A stored cache that goes to a device in pieces, so that the host holds no copy for each card."""

    dataset: Dataset
    epoch: Epoch

    def pieces(self) -> Iterator[bytes]:
        """Raises CacheMissing, at the latest after the last piece."""
        left = self.epoch.cache_bytes
        try:
            for piece in storage.read_sealed_in_pieces(_path(self.dataset, self.epoch)):
                if (left := left - len(piece)) >= 0:
                    yield piece
        except OSError as error:
            raise CacheMissing(f"the cache of epoch {self.epoch.number} cannot be read: {error}") from error


def stored_cache(dataset: Dataset, number: int) -> Cache | None:
    """An epoch's cache from disk, or None if it is missing or damaged. Never builds, so never slow."""
    epoch = dataset.epoch(number)
    data = storage.read_sealed(_path(dataset, epoch)) if epoch.cache_bytes else b""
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
        storage.keep_newest(path.parent, "*.cache", CACHES_ON_DISK, CACHE_BYTES_ON_DISK)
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

    def answer_fault(self, answer: KnownAnswer) -> str | None:
        """How the checker differs from a known answer, or None if it does not."""
        got, stated = self.hash(answer.work, answer.nonce), answer.digest
        if got.value != stated.value:
            if INVALID in (got, stated):
                verdict = "refuses" if got == INVALID else "accepts"
                return f"the checker {verdict} the solution, and the vector does not"
            return f"the hash is {got.value:064x}, and the vector says {stated.value:064x}"
        if stated.extra and got.extra != stated.extra:
            ours, theirs = got.extra[:64].hex(), stated.extra[:64].hex()
            return f"the mix hash or proof is {ours}, and the vector says {theirs}"
        return None

    def self_test(self) -> None:
        """Check the known answers of the lowest epoch, whose cache is the quickest to build."""
        answers = self.algorithm.known_answers
        lowest = min((answer.work.epoch for answer in answers), default=0)
        for answer in answers:
            if answer.work.epoch == lowest and (fault := self.answer_fault(answer)):
                raise HashrigError(f"it gets a known answer wrong: {answer.name}: {fault}")
