"""Has light caches built, each by a process of its own, so that checking shares never waits for a build."""

import asyncio
import contextlib

import structlog

from hashrig.errors import HashrigError
from hashrig.mining.children import Child, Silent
from hashrig.mining.messages import AlgorithmSpec, Answer, BuildCache, CacheBuilt, NeedCache
from hashrig.pools.tasks import cancel

log = structlog.get_logger()

_PATIENCE = (120.0, 240.0, 480.0)
"""Seconds for each attempt."""
_KEPT_IN_MEMORY = 4


class Caches:
    def __init__(self) -> None:
        self._building: dict[NeedCache, asyncio.Task[Answer]] = {}
        self._unstored: dict[NeedCache, Answer] = {}
        """Caches that the disk would not take."""
        self._prepared: set[NeedCache] = set()

    async def provide(self, need: NeedCache) -> Answer:
        """The answer for a process that did not find the cache on disk."""
        while True:
            answer = self._unstored.get(need) or await asyncio.shield(self._build(need, deliver=True))
            # A build that was already under way, ahead of time, only stores its cache.
            if answer.value or answer.error:
                return answer

    def prepare(self, algorithm: AlgorithmSpec, epoch: int) -> None:
        """See to it, in the background, that an epoch that lies ahead will be ready."""
        need, dataset = NeedCache(algorithm, epoch), algorithm.load().dataset
        if dataset and need not in self._prepared:
            self._prepared.add(need)
            with contextlib.suppress(ValueError):
                dataset.epoch(epoch)
                self._build(need, deliver=False)

    async def close(self) -> None:
        await cancel(self._building.values())

    def _build(self, need: NeedCache, deliver: bool) -> asyncio.Task[Answer]:
        if need not in self._building:
            self._building[need] = asyncio.create_task(self._keep_trying(need, deliver))
        return self._building[need]

    async def _keep_trying(self, need: NeedCache, deliver: bool) -> Answer:
        about = log.bind(algorithm=need.algorithm.name, epoch=need.epoch)
        for patience in _PATIENCE:
            try:
                built = await _ask_builder(BuildCache(need, deliver), patience)
            except (HashrigError, OSError, Silent) as error:
                answer = Answer(None, f"the cache of epoch {need.epoch} could not be built: {error}")
                about.warning("building a light cache failed", reason=str(error))
                continue
            about.info("light cache ready")
            answer = Answer(built.data)
            if not built.stored:
                about.warning(
                    "the light cache could not be stored, so it is kept in memory; is the disk full?"
                )
                self._unstored[need] = answer
                for old in list(self._unstored)[:-_KEPT_IN_MEMORY]:
                    del self._unstored[old]
            break
        del self._building[need]
        return answer


async def _ask_builder(request: BuildCache, patience: float) -> CacheBuilt:
    builder = await Child.start("hashrig.mining.processes.builder")
    log.debug("cache builder started", pid=builder.pid, epoch=request.need.epoch)
    try:
        builder.patience = patience
        builder.send(request)
        async for answer in builder.messages():
            if isinstance(answer, CacheBuilt):
                return answer
    finally:
        ending = await builder.end()
    raise HashrigError(f"its process ended ({ending})")
