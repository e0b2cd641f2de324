"""The supervisor's side of one worker process, from its start to its end."""

import asyncio
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import structlog

from hashrig.mining.assignment import Order
from hashrig.mining.caches import Caches
from hashrig.mining.checking import Checker, CheckFailed
from hashrig.mining.children import SLOW_START, Child, Silent
from hashrig.mining.handover import Handover
from hashrig.mining.health import Health
from hashrig.mining.messages import (
    Answer,
    Failed,
    FailureKind,
    Found,
    Hungry,
    Judge,
    Loaded,
    Loading,
    Mine,
    More,
    NeedCache,
    Notice,
    Open,
    Prepared,
    Report,
    Rest,
    Started,
)
from hashrig.mining.shares import Candidate, ShareDesk
from hashrig.mining.space import Ledger, Space, Span
from hashrig.mining.statistics import Meter
from hashrig.pools.tasks import cancel, race
from hashrig.text import format_rate

_SPAN_SECONDS = 60
_SMALLEST_SPAN = 2**32
_SLOW = 0.7
_TIME_TO_SETTLE = 5.0
_PROGRESS_LOG_INTERVAL = 5.0


@dataclass
class Services:
    """What all devices share."""

    ledger: Ledger
    caches: Caches
    checker: Checker
    desk: ShareDesk
    devices: int = 1


@dataclass(frozen=True)
class Ending:
    kind: FailureKind
    reason: str
    order: Order | None = None
    """What the worker was failing at."""
    caches_suspect: bool = False
    """Whether a damaged compiled kernel could be the cause."""


class Shift:
    def __init__(
        self,
        child: Child,
        device: str,
        meter: Meter,
        services: Services,
        changed: Callable[[], None],
        unfit: Callable[[Order, str], None],
        was: Order | None,
    ) -> None:
        """`changed` asks for the card to be steered anew, and `unfit` for an order's pool to be left out.

        `was` is what the last worker was mining.
        """
        self.pid = child.pid
        self.loading: Loading | None = None
        self.loaded: Loaded | None = None
        self.exhausted = False
        """Whether all of the current job has been handed out."""
        self.hashing_seconds = 0.0
        self._child, self._device, self._meter, self._services = child, device, meter, services
        self._log = structlog.get_logger().bind(device=device)
        self._order: Order | None = None
        self._timeout = SLOW_START
        self._space: Space | None = None
        self._orders: dict[int, Order] = {}
        self._numbers = itertools.count(1)
        self._health = Health()
        self._verdict: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self._answering: set[asyncio.Task[None]] = set()
        self._judge_speed_at: float | None = None
        self._next_progress_log = 0.0
        self._handover = Handover(child.send, meter, device, was)
        self._changed, self._unfit = changed, unfit
        child.send(Open(device))

    @property
    def switching(self) -> bool:
        return self._handover.preparing

    @property
    def running(self) -> Order | None:
        return self._handover.running

    def head_for(self, order: Order | None, meanwhile: Order | None) -> Order | None:
        """Follow `order`, or else `meanwhile` until the worker is ready for it. Returns which."""
        old = self._order
        if order and old and meanwhile is None and old.job.origin != order.job.origin:
            self._handover.skip(order)
        elif not self._handover.may_change(meanwhile if old and self.loaded else None, order):
            order = meanwhile
        self.follow(order)
        return order

    def follow(self, order: Order | None) -> None:
        """Mine this, or rest."""
        if order is self._order:
            return
        self._order = order
        if order is None:
            self._child.send(Rest())
            return
        number, space, span = next(self._numbers), Space.of(order.job), Span()
        self._orders[number], self._timeout = order, order.timeout
        self._set_patience()
        if space != self._space:
            self._space, span = space, self._span(space)
        self._child.send(Mine(number, order.job, span, order.loadout, order.batch_time, order.timeout))

    def finish(self) -> None:
        """Ask the worker to hand in what it has, and end."""
        self._child.send(Rest(exit=True))

    async def run(self) -> Ending:
        """Serve the worker until it ends or must be replaced. It is dead afterwards."""
        try:
            ending = await race(self._await_verdict(), self._listen())
        finally:
            self._meter.halted()
            how = await self._child.end()
            await cancel(self._answering)
        if ending:
            return ending
        suspect = self.loading is not None or (self._child.crashed and self.hashing_seconds < 2)
        return Ending("broken", f"its process ended ({how})", self._order, suspect)

    async def _await_verdict(self) -> Ending | None:
        return await asyncio.shield(self._verdict)

    async def _listen(self) -> Ending | None:
        try:
            async for message in self._child.messages():
                if isinstance(message, Failed):
                    return Ending(message.kind, message.reason, self._orders.get(message.number))
                self._handle(message)
        except Silent as silence:
            return Ending("broken", f"it is stopped or hung: {silence}", self._order)
        return None

    def _handle(self, message: object) -> None:
        match message:
            case Report():
                self._count(message)
            case Found(number, roll, first_version, hits):
                order = self._orders[number]
                for hit in hits:
                    version = first_version + hit.header_index
                    candidate = Candidate(self._device, self._meter, order, roll, version, hit)
                    self._services.desk.take(candidate, partial(self._checked, order))
            case Started(number, moment):
                self._handover.started(self._orders[number])
                self._log.debug("job started", job=self._orders[number].job.id, time=moment)
            case Hungry(number) if self._space == (space := Space.of(self._orders[number].job)):
                self._child.send(More(self._span(space)))
            case Loading():
                self._note_progress(message)
            case Loaded():
                self._note_loaded(message)
            case Prepared():
                if refused := self._handover.prepared(message):
                    self._unfit(refused, message.unfit)
                self._changed()
            case Notice(text):
                self._log.warning(text)
            case NeedCache() | Judge():
                task = asyncio.create_task(self._answer(message))
                self._answering.add(task)
                task.add_done_callback(self._answering.discard)

    def _set_patience(self) -> None:
        mining = self.loaded and not self.loading
        self._child.patience = self._timeout if mining else max(self._timeout, SLOW_START)

    def _span(self, space: Space) -> Span:
        wanted = max(_SMALLEST_SPAN, int(self._meter.rate(time.monotonic()) * _SPAN_SECONDS))
        span = self._services.ledger.take(space, wanted, self._services.devices)
        self.exhausted = not span.count
        return span

    def _count(self, report: Report) -> None:
        for number in list(itertools.takewhile(lambda n: n < report.oldest_job, self._orders)):
            del self._orders[number]
        if self.loaded is None:
            return
        self._handover.reported(report)
        if report.hashes:
            self.hashing_seconds += report.seconds
            self._meter.hashed(self.loaded.algorithm, report.hashes, report.seconds, time.monotonic())
            self._accuse(self._health.searched(report.expected_hits, report.hits), self.running)
            self._judge_speed(self.loaded)
        else:
            self._meter.halted()

    def _judge_speed(self, loaded: Loaded) -> None:
        if loaded.expected_rate and self._judge_speed_at and self.hashing_seconds > self._judge_speed_at:
            rate = self._meter.rate(time.monotonic())
            if rate < _SLOW * loaded.expected_rate:
                self._judge_speed_at = None
                self._log.warning(
                    "the rate is far below the tuned one; check heat and other programs, or tune again",
                    rate=format_rate(rate),
                    tuned=format_rate(loaded.expected_rate),
                )

    def _checked(self, order: Order, right: bool) -> None:
        self._accuse(self._health.checked(right), order)

    def _accuse(self, fault: str | None, order: Order | None) -> None:
        if fault and not self._verdict.done():
            self._verdict.set_result(Ending("wrong", fault, order))

    def _note_progress(self, step: Loading) -> None:
        now = time.monotonic()
        if self.loading is None:
            self._meter.halted()
        elif step.stage != self.loading.stage or now >= self._next_progress_log:
            self._next_progress_log = now + _PROGRESS_LOG_INTERVAL
            self._log.info("loading", stage=step.stage, done=f"{step.done:.0%}", routine=True)
        self.loading = step
        self._set_patience()

    def _note_loaded(self, loaded: Loaded) -> None:
        self.loading, self.loaded, self._health = None, loaded, Health()
        self._judge_speed_at = self.hashing_seconds + _TIME_TO_SETTLE
        self._set_patience()
        self._log.info(
            "self-test passed", algorithm=loaded.algorithm, headers=loaded.headers, tuning=loaded.tuning
        )
        if self._order:
            self._services.caches.prepare(self._order.loadout.algorithm, self._order.job.epoch + 1)

    async def _answer(self, question: NeedCache | Judge) -> None:
        if isinstance(question, NeedCache):
            answer = await self._services.caches.provide(question)
        else:
            try:
                answer = Answer(await self._services.checker.judge(question))
            except CheckFailed as error:
                answer = Answer(None, str(error))
        self._child.send(answer)
