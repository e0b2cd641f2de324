"""Has light caches built, each by a process of its own, so that checking shares never waits for a build."""

import asyncio
import contextlib
from functools import partial

import structlog

from hashrig.algorithm.host import load_cache, stored_cache
from hashrig.algorithm.work import Work
from hashrig.mining.children import start_logged
from hashrig.mining.messages import AlgorithmSpec, NeedCache
from hashrig.process.calls import SERVER, ChildFailed, call
from hashrig.process.channel import Answer
from hashrig.tasks import cancel

log = structlog.get_logger()

_TIMEOUTS = (120.0, 240.0, 480.0)
"""Seconds for each attempt."""
_KEPT_IN_MEMORY = 4


class Caches:
    def __init__(self) -> None:
        self._building: dict[NeedCache, asyncio.Task[Answer]] = {}
        self._unstored: dict[NeedCache, Answer] = {}
        """Caches that the disk would not take."""
        self._prepared: set[NeedCache] = set()

    async def provide(self, need: NeedCache) -> Answer:
        """The answer for a process that did not find the cache on disk. It has no bytes once it is there."""
        return self._unstored.get(need) or await asyncio.shield(self._build(need))

    def prepare_next(self, algorithm: AlgorithmSpec, work: Work) -> None:
        """Build the cache of the epoch after `work`'s in the background."""
        if (dataset := algorithm.load().dataset) is None:
            return
        need = NeedCache(algorithm, dataset.later(work).epoch)
        with contextlib.suppress(ValueError):
            if (
                need.epoch != work.epoch
                and need not in self._prepared
                and dataset.epoch(need.epoch).cache_bytes
            ):
                self._prepared.add(need)
                self._build(need)

    async def close(self) -> None:
        await cancel(self._building.values())

    def _build(self, need: NeedCache) -> asyncio.Task[Answer]:
        if need not in self._building:
            self._building[need] = asyncio.create_task(self._keep_trying(need))
        return self._building[need]

    async def _keep_trying(self, need: NeedCache) -> Answer:
        about = log.bind(algorithm=need.algorithm.name, epoch=need.epoch)
        for timeout in _TIMEOUTS:
            try:
                async with await start_logged(SERVER) as builder:
                    log.debug("cache builder started", pid=builder.pid, epoch=need.epoch)
                    data = await call(builder, partial(_build_cache, need), timeout)
            except (ChildFailed, OSError) as error:
                answer = Answer(None, f"the cache of epoch {need.epoch} could not be built: {error}")
                about.warning("building a light cache failed", reason=str(error))
                continue
            about.info("light cache ready")
            answer = Answer(data)
            if data:
                about.warning(
                    "the light cache could not be stored, so it is kept in memory; is the disk full?"
                )
                self._unstored[need] = answer
                for old in list(self._unstored)[:-_KEPT_IN_MEMORY]:
                    del self._unstored[old]
            break
        del self._building[need]
        return answer


def _build_cache(need: NeedCache) -> bytes | None:
    """Runs in a child. Returns the bytes if they could not be stored."""
    dataset = need.algorithm.load().dataset
    assert dataset
    cache = load_cache(dataset, need.epoch)
    return None if stored_cache(dataset, need.epoch) else cache.data
