"""Loads an algorithm in a thread, so that the worker goes on answering, and can go on mining, meanwhile."""

import contextlib
import queue
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Any, TypeVar, cast

from hashrig.algorithm.dataset import Cache
from hashrig.algorithm.host import CacheFile, CacheMissing
from hashrig.algorithm.plan import DoesNotFit, Plan, PlanError
from hashrig.algorithm.work import Work
from hashrig.devices.info import OutOfMemory, SelfTestError
from hashrig.devices.runtime.device import Device
from hashrig.devices.runtime.loading import load
from hashrig.devices.runtime.planning import memory_of, plan_spec
from hashrig.devices.runtime.searcher import Progress, Searcher, ignore
from hashrig.devices.trials.tuning_hint import lowest_good_rate
from hashrig.errors import HashrigError
from hashrig.mining.messages import (
    BeginLoad,
    BuiltAhead,
    CheckEvidence,
    KernelSpec,
    LoadEnded,
    Loading,
    NeedCache,
    Prepare,
    Prepared,
)
from hashrig.mining.space import VERSION_BLOCK
from hashrig.mining.worker.spares import MOST_SPARES, Spares
from hashrig.process.channel import Answer, Notice
from hashrig.tasks import in_thread

_Result = TypeVar("_Result")


class _Abandoned(Exception):
    """The dataset that was being built ahead is no longer the one that is needed next."""


def _compile_next_epoch(searcher: Searcher) -> None:
    """A dataset's size is often a constant in the source. A failure here shows when that epoch is loaded."""
    spec, dataset = searcher.spec, searcher.algorithm.dataset
    if dataset and spec.request.epoch:
        request = replace(spec.request, epoch=dataset.epoch(spec.request.epoch.number + 1))
        searcher.device.build_plan(replace(spec, request=request).plan(), ignore)


def _alike(one: Plan, other: Plan) -> bool:
    """Whether batches that suit one plan suit the other."""
    return (one.tuning, one.max_batch, one.batch_step) == (other.tuning, other.max_batch, other.batch_step)


class Loader:
    """Runs one load at a time."""

    def __init__(self, device_id: str, send: Callable[[object], None]) -> None:
        self._device = in_thread(lambda: Device.open(device_id))
        self._send = send
        self.answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        self._last_step: float | None = None
        self._latest: Future[Any] = self._device
        self._to_prepare: Prepare | None = None
        self._standby: tuple[KernelSpec, Searcher] | None = None
        self._kernel: KernelSpec | None = None
        """The kernel of the mining searcher and of the spares."""
        self._spares = Spares()
        self._ahead: tuple[KernelSpec, int] | None = None
        """The kernel and the epoch to build ahead. Clearing it ends that build."""
        self._notices: set[str] = set()
        """What has been said since the kernel last changed. Each block's load would say it again."""
        self.resumed = False
        """Whether the last `start` only took up a spare, so that the supervisor was told of no load."""
        self.lowest_good_rates: dict[str, float | None] = {}
        """For each algorithm, as it was last loaded."""

    @property
    def stalled_for(self) -> float:
        """Seconds since the load last moved on. Waiting for the supervisor does not count."""
        last = self._last_step
        return 0.0 if last is None else time.monotonic() - last

    def start(self, kernel: KernelSpec, work: Work, replacing: Searcher | None = None) -> Future[Searcher]:
        """Load a searcher that the host agrees with. `replacing` is unloaded, or kept as a spare."""
        if (kernel, work.epoch) != self._ahead:
            self._ahead = None
        if kernel != self._kernel:
            self._progress("device", 0.0)
        return self._in_turn(lambda: self._replace(kernel, work, replacing))

    def prepare(self, request: Prepare) -> None:
        """Load a searcher beside the one that is mining, for `start` to find ready."""
        self._to_prepare, self._ahead = request, None
        self._in_turn(lambda: self._stand_by(request))

    def build_ahead(self, kernel: KernelSpec, work: Work, mining: Searcher) -> None:
        """Where each block has its own dataset, load the next as a spare if there is room."""
        if (dataset := mining.algorithm.dataset) and dataset.for_each_block:
            coming = dataset.later(work)
            self._ahead = kernel, coming.epoch
            self._in_turn(lambda: self._load_ahead(kernel, coming, mining))

    def _in_turn(self, function: Callable[[], _Result]) -> Future[_Result]:
        earlier = self._latest

        def run() -> _Result:
            wait([earlier])
            try:
                return function()
            finally:
                self._last_step = None

        self._latest = future = in_thread(run)
        return future

    def _replace(self, kernel: KernelSpec, work: Work, replacing: Searcher | None) -> Searcher:
        self._step()
        if replacing and kernel != self._kernel:
            self._unload(replacing)
            self._notices.clear()
            replacing = None
        self._kernel, spare = kernel, self._spares.take(work)
        self.resumed = bool(spare and replacing and _alike(spare.plan, replacing.plan))
        if replacing and not self.resumed:
            self._progress("device", 0.0)
        searcher = spare or self._take_standby(kernel, work)
        if replacing:
            if searcher := searcher or self._load_beside(replacing, kernel, work, self._progress):
                self._spares.add(replacing)
                self._spares.trim(searcher.device.info.limits.memory - memory_of(searcher.plan))
            else:
                self._unload(replacing)
        loaded = searcher or self._load(kernel, work, self._progress)
        loaded.device.mining = loaded.plan
        in_thread(lambda: _compile_next_epoch(loaded))
        return loaded

    def _unload(self, mining: Searcher) -> None:
        self._spares.clear()
        mining.close()
        mining.device.mining = None

    def _load_beside(
        self, mining: Searcher, kernel: KernelSpec, work: Work, progress: Progress
    ) -> Searcher | None:
        """Load another epoch of the mining kernel, if both fit. Spares make room for it."""
        with contextlib.suppress(DoesNotFit, OutOfMemory):
            room = mining.device.info.limits.memory - memory_of(mining.plan) - self._memory(kernel, work)
            self._spares.trim(room, MOST_SPARES - 1)
            if room >= 0:
                return self._load(kernel, work, progress)
        return None

    def _load_ahead(self, kernel: KernelSpec, work: Work, mining: Searcher) -> None:
        """What fails here is tried again, and reported, when the block comes."""

        def progress(*_: object) -> None:
            if self._ahead != (kernel, work.epoch):
                raise _Abandoned
            self._step()

        progress()
        if self._standby or self._spares.serves(work):
            return
        if searcher := self._load_beside(mining, kernel, work, progress):
            self._spares.add(searcher)
            self._send(BuiltAhead(work.epoch))

    def _take_standby(self, kernel: KernelSpec, work: Work) -> Searcher | None:
        if (standby := self._standby) and standby[0] == kernel and standby[1].serves(work):
            self._standby = None
            return standby[1]
        self._drop_standby()
        return None

    def _stand_by(self, request: Prepare) -> None:
        self._drop_standby()
        if request.wanted is None or request is not self._to_prepare:
            return
        kernel, work = request.wanted
        unfit = ""
        # What fails here is tried again, and reported, once the device is free.
        with contextlib.suppress(Exception):
            if not (unfit := self._unfit(kernel, work)):
                self._load_standby(kernel, work)
        self._send(Prepared(request.number, unfit))

    def _memory(self, kernel: KernelSpec, work: Work) -> int:
        algorithm, limits = kernel.algorithm.load(), self._device.result().info.limits
        return memory_of(plan_spec(algorithm, limits, work, kernel.choices, kernel.version_rolling).plan())

    def _unfit(self, kernel: KernelSpec, work: Work) -> str:
        try:
            self._memory(kernel, work)
        except DoesNotFit as error:
            return str(error)
        return ""

    def _load_standby(self, kernel: KernelSpec, work: Work) -> None:
        spare = self._spares.take(work) if kernel == self._kernel else None
        self._spares.clear()
        searcher = spare or self._load(kernel, work, self._step)
        self._standby = kernel, searcher
        if blocks := searcher.algorithm.period_blocks:
            # The chain may have moved on by the time of the switch.
            searcher.prebuild(replace(work, height=work.height + blocks))

    def _drop_standby(self) -> None:
        if self._standby:
            self._standby[1].close()
            self._standby = None

    def _load(self, kernel: KernelSpec, work: Work, progress: Progress) -> Searcher:
        self._step()
        algorithm = kernel.algorithm.load()
        self.lowest_good_rates[algorithm.name] = lowest_good_rate(
            self._device.result(), algorithm, kernel.choices, kernel.version_rolling
        )
        try:
            if (dataset := algorithm.dataset) is None:
                return self._load_from(None, kernel, work, progress)
            file = CacheFile(dataset, dataset.epoch(work.epoch))
            with contextlib.suppress(CacheMissing):
                return self._load_from(file, kernel, work, progress)
            progress("light cache", 0.0)
            data = cast(bytes | None, self._ask(NeedCache(kernel.algorithm, work.epoch)))
            return self._load_from(Cache(file.epoch, data) if data else file, kernel, work, progress)
        finally:
            self._send(LoadEnded())

    def _load_from(
        self, cache: Cache | CacheFile | None, kernel: KernelSpec, work: Work, progress: Progress
    ) -> Searcher:
        self._ask(BeginLoad(builds_dataset=cache is not None))
        return load(
            self._device.result(),
            kernel.algorithm.load(),
            work,
            kernel.choices,
            cache=cache,
            version_rolling=kernel.version_rolling,
            progress=progress,
            notice=self._notice,
            test=lambda searcher: self._compare_with_host(searcher, kernel, work),
        )

    def _compare_with_host(self, searcher: Searcher, kernel: KernelSpec, work: Work) -> None:
        algorithm = searcher.algorithm
        if searcher.plan.headers > (most := VERSION_BLOCK if kernel.version_rolling else 1):
            raise PlanError(f"the {algorithm.name} plan hashes {searcher.plan.headers} headers; {most} fit")
        if faults := cast(list[str], self._ask(CheckEvidence(kernel.algorithm, searcher.evidence(work)))):
            raise SelfTestError(f"the device and the host disagree on {algorithm.name}: {faults[0]}")

    def _notice(self, text: str) -> None:
        if text not in self._notices:
            self._notices.add(text)
            self._send(Notice(text))

    def _step(self, *_: object) -> None:
        self._last_step = time.monotonic()

    def _progress(self, stage: str, done: float) -> None:
        self._step()
        self._send(Loading(stage, done))

    def _ask(self, question: BeginLoad | NeedCache | CheckEvidence) -> object:
        self._last_step = None
        self._send(question)
        answer = self.answers.get()
        self._last_step = time.monotonic()
        if answer.error:
            raise HashrigError(answer.error)
        return answer.value
