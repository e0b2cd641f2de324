"""Loads an algorithm in a thread, so that the worker goes on answering, and can go on mining, meanwhile."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Any, TypeVar, cast

from hashrig.algorithm.dataset import Cache, Dataset
from hashrig.algorithm.host import stored_cache
from hashrig.algorithm.plan import DoesNotFit, PlanError
from hashrig.algorithm.work import Work
from hashrig.devices.info import SelfTestError
from hashrig.devices.loading import load
from hashrig.devices.planning import make_recipe
from hashrig.devices.runtime import Device
from hashrig.devices.searcher import Progress, Searcher, ignore
from hashrig.errors import HashrigError
from hashrig.mining.messages import Answer, Judge, Loading, Loadout, NeedCache, Notice, Prepare, Prepared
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
        searcher.device.build_plan(replace(recipe, request=request).plan(), ignore)


class Loader:
    """Runs one load at a time."""

    def __init__(self, device_id: str, send: Callable[[object], None]) -> None:
        self._device = in_background(lambda: Device.open(device_id))
        self._send = send
        self.answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        self._last_step: float | None = None
        self._latest: Future[Any] = self._device
        self._to_prepare: Prepare | None = None
        self._standby: tuple[Loadout, Searcher] | None = None

    @property
    def stalled_for(self) -> float:
        """Seconds since the load last moved on. Waiting for the supervisor does not count."""
        last = self._last_step
        return 0.0 if last is None else time.monotonic() - last

    def start(self, loadout: Loadout, work: Work, replacing: Searcher | None = None) -> Future[Searcher]:
        """A searcher that the host agrees with. The memory of `replacing` is given back first."""
        self._progress("device", 0.0)
        return self._in_turn(lambda: self._replace(loadout, work, replacing))

    def prepare(self, request: Prepare) -> None:
        """Load a searcher beside the one that is mining, for `start` to find ready."""
        self._to_prepare = request
        self._in_turn(lambda: self._stand_by(request))

    def _in_turn(self, function: Callable[[], _Result]) -> Future[_Result]:
        earlier = self._latest

        def run() -> _Result:
            wait([earlier])
            try:
                return function()
            finally:
                self._last_step = None

        self._latest = future = in_background(run)
        return future

    def _replace(self, loadout: Loadout, work: Work, replacing: Searcher | None) -> Searcher:
        self._step()
        if replacing:
            replacing.close()
            replacing.device.mining = None
        if (standby := self._standby) and standby[0] == loadout and standby[1].serves(work):
            searcher, self._standby = standby[1], None
        else:
            self._drop_standby()
            searcher = self._load(loadout, work, self._progress)
        searcher.device.mining = searcher.plan
        in_background(lambda: _compile_next_epoch(searcher))
        return searcher

    def _stand_by(self, request: Prepare) -> None:
        self._drop_standby()
        if request.wanted is None or request is not self._to_prepare:
            return
        loadout, work = request.wanted
        unfit = ""
        # What fails here is tried again, and reported, once the device is free.
        with contextlib.suppress(Exception):
            if not (unfit := self._unfit(loadout, work)):
                self._load_standby(loadout, work)
        self._send(Prepared(request.number, unfit))

    def _unfit(self, loadout: Loadout, work: Work) -> str:
        algorithm, limits = loadout.algorithm.load(), self._device.result().info.limits
        try:
            make_recipe(algorithm, limits, work, loadout.choices, loadout.version_rolling).plan()
        except DoesNotFit as error:
            return str(error)
        return ""

    def _load_standby(self, loadout: Loadout, work: Work) -> None:
        searcher = self._load(loadout, work, self._step)
        self._standby = loadout, searcher
        if blocks := searcher.algorithm.period_blocks:
            # The chain may have moved on by the time of the switch.
            searcher.prebuild(replace(work, height=work.height + blocks))

    def _drop_standby(self) -> None:
        if self._standby:
            self._standby[1].close()
            self._standby = None

    def _load(self, loadout: Loadout, work: Work, progress: Progress) -> Searcher:
        self._step()
        algorithm = loadout.algorithm.load()
        dataset, need = algorithm.dataset, NeedCache(loadout.algorithm, work.epoch)
        cache = self._cache(dataset, need, progress) if dataset else None
        return load(
            self._device.result(),
            algorithm,
            work,
            loadout.choices,
            cache=cache,
            version_rolling=loadout.version_rolling,
            progress=progress,
            notice=lambda text: self._send(Notice(text)),
            prove=lambda searcher: self._prove(searcher, loadout, work),
        )

    def _prove(self, searcher: Searcher, loadout: Loadout, work: Work) -> None:
        algorithm = searcher.algorithm
        if searcher.plan.headers > (most := VERSION_BLOCK if loadout.version_rolling else 1):
            raise PlanError(f"the {algorithm.name} plan hashes {searcher.plan.headers} headers; {most} fit")
        if faults := cast(list[str], self._ask(Judge(loadout.algorithm, searcher.evidence(work)))):
            raise SelfTestError(f"the device and the host disagree on {algorithm.name}: {faults[0]}")

    def _cache(self, dataset: Dataset, need: NeedCache, progress: Progress) -> Cache:
        if cache := stored_cache(dataset, need.epoch):
            return cache
        progress("light cache", 0.0)
        return Cache(dataset.epoch(need.epoch), cast(bytes, self._ask(need)))

    def _step(self, *_: object) -> None:
        self._last_step = time.monotonic()

    def _progress(self, stage: str, done: float) -> None:
        self._step()
        self._send(Loading(stage, done))

    def _ask(self, question: NeedCache | Judge) -> object:
        self._last_step = None
        self._send(question)
        answer = self.answers.get()
        self._last_step = time.monotonic()
        if answer.error:
            raise HashrigError(answer.error)
        return answer.value
