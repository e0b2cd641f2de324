"""Loads an algorithm in a thread, so that the worker goes on answering, and can go on mining, meanwhile."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import TypeVar, cast

from hashrig.algorithm.dataset import Cache, Dataset
from hashrig.algorithm.host import stored_cache
from hashrig.algorithm.plan import PlanError
from hashrig.algorithm.work import Work
from hashrig.devices.info import SelfTestError
from hashrig.devices.loading import load
from hashrig.devices.runtime import Device
from hashrig.devices.searcher import Searcher, ignore
from hashrig.errors import HashrigError
from hashrig.mining.messages import Answer, Judge, Loading, Loadout, NeedCache, Notice
from hashrig.mining.space import VERSION_BLOCK

_Result = TypeVar("_Result")


def in_background(function: Callable[[], _Result]) -> Future[_Result]:
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _compile_next_epoch(searcher: Searcher) -> None:
    """A dataset's size is often a constant in the source. A failure here shows when that epoch is loaded."""
    recipe, dataset = searcher.recipe, searcher.algorithm.dataset
    if dataset and recipe.request.epoch:
        request = replace(recipe.request, epoch=dataset.epoch(recipe.request.epoch.number + 1))
        plan = replace(recipe, request=request).plan()
        for launch in (*plan.search, *(setup.launch for setup in plan.setup)):
            searcher.device.build(launch.program, ignore)


class Loader:
    """Runs one load at a time."""

    def __init__(self, device_id: str, send: Callable[[object], None]) -> None:
        self._device = in_background(lambda: Device.open(device_id))
        self._send = send
        self.answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        self._last_step: float | None = None

    @property
    def stalled_for(self) -> float:
        """Seconds since the load last moved on. Waiting for the supervisor does not count."""
        last = self._last_step
        return 0.0 if last is None else time.monotonic() - last

    def start(self, loadout: Loadout, work: Work, replacing: Searcher | None = None) -> Future[Searcher]:
        """A searcher that the host agrees with. The memory of `replacing` is given back first."""
        self._progress("device", 0.0)
        return in_background(lambda: self._load(loadout, work, replacing))

    def _load(self, loadout: Loadout, work: Work, replacing: Searcher | None) -> Searcher:
        if replacing:
            replacing.close()
        algorithm = loadout.algorithm.load()
        dataset, need = algorithm.dataset, NeedCache(loadout.algorithm, work.epoch)
        cache = self._cache(dataset, need) if dataset else None
        searcher = load(
            self._device.result(),
            algorithm,
            work,
            loadout.choices,
            cache=cache,
            version_rolling=loadout.version_rolling,
            progress=self._progress,
            notice=lambda text: self._send(Notice(text)),
        )
        if searcher.plan.headers > (most := VERSION_BLOCK if loadout.version_rolling else 1):
            raise PlanError(f"the {algorithm.name} plan hashes {searcher.plan.headers} headers; {most} fit")
        if faults := cast(list[str], self._ask(Judge(loadout.algorithm, searcher.evidence(work)))):
            raise SelfTestError(f"the device and the host disagree on {algorithm.name}: {faults[0]}")
        self._last_step = None
        in_background(lambda: _compile_next_epoch(searcher))
        return searcher

    def _cache(self, dataset: Dataset, need: NeedCache) -> Cache:
        if cache := stored_cache(dataset, need.epoch):
            return cache
        self._progress("light cache", 0.0)
        return Cache(dataset.epoch(need.epoch), cast(bytes, self._ask(need)))

    def _progress(self, stage: str, done: float) -> None:
        self._last_step = time.monotonic()
        self._send(Loading(stage, done))

    def _ask(self, question: NeedCache | Judge) -> object:
        self._last_step = None
        self._send(question)
        answer = self.answers.get()
        self._last_step = time.monotonic()
        if answer.error:
            raise HashrigError(answer.error)
        return answer.value
