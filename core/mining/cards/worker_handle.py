"""The supervisor's side of one worker process. It turns a card's state into messages, and the reverse."""

import asyncio
import itertools
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from hashrig.algorithm.registry import unit_of
from hashrig.mining import messages as m
from hashrig.mining.assignment import Assignment
from hashrig.mining.caches import Caches
from hashrig.mining.cards.clocks import ClockKeeper
from hashrig.mining.cards.health import Health
from hashrig.mining.cards.state import Event, Failure, Phase
from hashrig.mining.cards.switch_timer import SwitchTimer
from hashrig.mining.children import SLOW_START, SLOWEST_START
from hashrig.mining.shares.checker import Checker, CheckFailed
from hashrig.mining.shares.pipeline import Candidate, SharePipeline
from hashrig.mining.space import Space, Span, SpanAllocator
from hashrig.process.channel import Answer, Notice
from hashrig.process.child import Child, Silent
from hashrig.tasks import Background, race
from hashrig.text import format_rate

if TYPE_CHECKING:
    from hashrig.mining.cards.card import Card

_SPAN_SECONDS = 60
_SMALLEST_SPAN = 2**32
_SLOW = 0.7
_TIME_TO_SETTLE = 5.0
_PROGRESS_LOG_INTERVAL = 5.0


@dataclass
class Services:
    """What all cards share."""

    spans: SpanAllocator
    caches: Caches
    checker: Checker
    shares: SharePipeline
    reassign: Callable[[], None]
    """Has the supervisor choose every card's job again."""
    cards: int = 1
    starts: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(os.cpu_count() or 1))
    """Workers start no more than one for each core at a time, since together they would all be slow."""
    clocks: dict[str, ClockKeeper] = field(default_factory=dict)
    """By id, for every device that was found, whether or not it mines."""


class WorkerHandle:
    def __init__(self, child: Child, card: "Card") -> None:
        self.pid = child.pid
        self.hashing_seconds = 0.0
        self._child, self._card, self._services = child, card, card.services
        self._state, self._meter, self._log = card.state, card.meter, card.log
        self._numbers = itertools.count(1)
        self._jobs: dict[int, Assignment] = {}
        self._sent: Assignment | None = None
        self._space: Space | None = None
        self._preparing: tuple[int, Assignment] | None = None
        self._loaded: m.Loaded | None = None
        self._health, self._timer, self._answers = Health(), SwitchTimer(), Background()
        self._bad_results: asyncio.Future[Failure] = asyncio.get_running_loop().create_future()
        self._check_speed_at: float | None = None
        self._stage, self._next_progress_log = "", 0.0
        self.has_spoken = asyncio.Event()
        self._set_timeout()
        child.send(m.Open(card.info.id))

    def follow_state(self) -> None:
        """Tell the worker what has changed in the card's state."""
        state = self._state
        if state.phase is Phase.STOPPED:
            self._child.send(m.Exit())
            return
        wanted = None if state.pause else state.assignment
        self._prepare(state.next, wanted)
        if wanted is self._sent:
            return
        self._sent = wanted
        if wanted is None:
            self._timer.cancel()
            self._child.send(m.Idle())
            return
        number, space, span = next(self._numbers), Space.of(wanted.job), Span()
        self._jobs[number] = wanted
        self._set_timeout()
        if space != self._space:
            self._space, span = space, self._span(space)
        self._child.send(m.Mine(number, wanted.job, span, wanted.kernel, wanted.batch_time, wanted.timeout))

    def _prepare(self, coming: Assignment | None, wanted: Assignment | None) -> None:
        asked = self._preparing[1].needs if self._preparing else None
        if coming and coming.needs != asked:
            self._preparing = next(self._numbers), coming
            self._timer.start(self._meter.rate(time.monotonic()))
            self._child.send(m.Prepare(self._preparing[0], (coming.kernel, coming.job.work(0))))
        elif asked and not coming:
            self._preparing = None
            if not self._state.next_is_loaded:
                self._timer.cancel()
            if wanted is None or wanted.needs != asked:
                self._child.send(m.Prepare(0, None))

    async def run(self) -> Failure:
        """Serve the worker until it ends or must be replaced. It is dead afterwards."""
        try:
            failure = await race(asyncio.shield(self._bad_results), self._listen())
        finally:
            self.has_spoken.set()
            self._meter.halted()
            how = await self._child.end()
            await self._answers.close()
        suspect = self._state.phase is Phase.LOADING or (self._child.crashed and self.hashing_seconds < 2)
        return failure or Failure("broken", f"its process ended ({how})", self._sent, suspect)

    async def _listen(self) -> Failure | None:
        try:
            async for message in self._child.messages():
                self.has_spoken.set()
                if isinstance(message, m.Failed):
                    suspect = self._state.phase is Phase.LOADING and message.kind != "unfit"
                    return Failure(message.kind, message.reason, self._jobs.get(message.number), suspect)
                self._handle(message)
        except Silent as silence:
            return Failure("broken", f"it is stopped or hung: {silence}", self._sent)
        return None

    def _handle(self, message: object) -> None:
        match message:
            case m.Report():
                self._count(message)
            case m.Found(number, roll, first_version, hits):
                job = self._jobs[number]
                for hit in hits:
                    candidate = Candidate(
                        self._card.info.id, job, roll, first_version + hit.header_index, hit
                    )
                    self._services.shares.take(candidate, partial(self._checked, job, hit.false_rate))
            case m.Started(number, moment):
                self._note_start(self._jobs[number])
                self._log.debug("job started", job=self._jobs[number].job.id, time=moment)
            case m.NeedSpan(number) if self._space == (space := Space.of(self._jobs[number].job)):
                self._child.send(self._span(space))
            case m.Loading():
                self._note_progress(message)
            case m.Loaded():
                self._note_loaded(message)
            case m.Prepared(number, unfit) if self._preparing and number == self._preparing[0]:
                if unfit:
                    self._card.exclude(self._preparing[1], unfit)
                self._state.next_is_loaded = not unfit
                self._services.reassign()
            case m.BuiltAhead(epoch):
                self._log.debug("next dataset ready", epoch=epoch)
            case Notice(text):
                self._log.warning(text)
            case m.LoadEnded():
                self._state.builds_dataset = False
                self._services.reassign()
            case m.BeginLoad() | m.NeedCache() | m.CheckEvidence():
                self._answers.start(self._answer(message))

    def _set_timeout(self) -> None:
        timeout = self._state.assigner.config.mining.worker_timeout
        if self._state.phase is Phase.READY:
            self._child.timeout, self._child.busy_timeout = timeout, 0.0
        else:
            # Each worker in a row that never hashed doubles it, in case the host is slower still.
            slow_start = min(SLOW_START * 2**self._state.false_starts, SLOWEST_START)
            self._child.timeout, self._child.busy_timeout = max(timeout, slow_start), SLOWEST_START

    def _span(self, space: Space) -> Span:
        nonces_a_second = self._meter.rate(time.monotonic()) / (
            self._loaded.hashes_per_nonce if self._loaded else 1
        )
        wanted = max(_SMALLEST_SPAN, int(nonces_a_second * _SPAN_SECONDS))
        span = self._services.spans.take(space, wanted, self._services.cards)
        self._state.job_used_up = not span.count
        return span

    def _count(self, report: m.Report) -> None:
        for number in list(itertools.takewhile(lambda n: n < report.oldest_job, self._jobs)):
            del self._jobs[number]
        if self._loaded is None:
            return
        self._timer.reported(report.hashes, now := time.monotonic())
        if report.hashes:
            self.hashing_seconds += report.seconds
            self._meter.hashed(self._loaded.algorithm, report.hashes, report.seconds, now)
            self._report_fault(self._health.searched(report.expected_hits, report.hits), self._card.begun)
            self._check_speed(self._loaded, self._meter.rate(now))
        else:
            self._meter.halted()

    def _check_speed(self, loaded: m.Loaded, rate: float) -> None:
        if not self._check_speed_at or self.hashing_seconds <= self._check_speed_at:
            return
        tuned, lowest = loaded.expected_rate, loaded.lowest_good_rate
        if tuned and rate < _SLOW * tuned:
            self._check_speed_at, unit = None, unit_of(loaded.algorithm)
            self._log.warning(
                "the rate is far below the tuned one; check heat and other programs, or tune again",
                rate=format_rate(rate, unit),
                tuned=format_rate(tuned, unit),
            )
        elif not tuned and lowest and rate < lowest:
            self._check_speed_at = None
            self._log.warning(
                "the rate is far below what this card allows; stop mining and run `hashrig tune`",
                algorithm=loaded.algorithm,
                rate=format_rate(rate, unit_of(loaded.algorithm)),
            )

    def _checked(self, assignment: Assignment, false_rate: float, mismatch: str | None) -> None:
        if self._health.is_declared(bool(mismatch), false_rate):
            return
        if mismatch:
            self._meter.hardware_errors += 1
            self._log.warning("hardware error", detail=mismatch)
        self._report_fault(self._health.checked(not mismatch), assignment)

    def _report_fault(self, fault: str | None, assignment: Assignment | None) -> None:
        if fault and not self._bad_results.done():
            self._bad_results.set_result(Failure("wrong", fault, assignment))

    def _note_start(self, new: Assignment) -> None:
        old, self._card.begun = self._card.begun, new
        if old is None or old.job.origin == new.job.origin:
            return
        cost = {}
        if not self._preparing and (lost := self._timer.stop(time.monotonic())) is not None:
            self._meter.switch_costs[new.algorithm] = cost["seconds_lost"] = lost
        self._log.info("switched", pool=new.pool_name, algorithm=new.algorithm, was=old.algorithm, **cost)

    def _note_progress(self, step: m.Loading) -> None:
        now = time.monotonic()
        if self._state.phase is not Phase.LOADING:
            self._meter.halted()
        elif step.stage != self._stage or now >= self._next_progress_log:
            self._next_progress_log = now + _PROGRESS_LOG_INTERVAL
            self._log.info("loading", stage=step.stage, done=f"{step.done:.0%}", routine=True)
        self._stage = step.stage
        self._state.handle(
            Event.LOAD_PROGRESSED, f"{step.stage} {step.done:.0%}" if step.done else step.stage
        )
        self._set_timeout()

    def _note_loaded(self, loaded: m.Loaded) -> None:
        self._loaded, self._health = loaded, Health()
        # The tuned rate was measured without the config's clocks.
        self._check_speed_at = None if self._state.clocks else self.hashing_seconds + _TIME_TO_SETTLE
        self._state.handle(Event.SELF_TEST_PASSED)
        self._set_timeout()
        self._log.info(
            "self-test passed", algorithm=loaded.algorithm, headers=loaded.headers, tuning=loaded.tuning
        )
        if self._sent:
            self._services.caches.prepare_next(self._sent.kernel.algorithm, self._sent.job.work(0))

    async def _answer(self, question: m.BeginLoad | m.NeedCache | m.CheckEvidence) -> None:
        if isinstance(question, m.BeginLoad):
            await self._card.set_clocks_for_load(question.builds_dataset)
            answer = Answer(None)
        elif isinstance(question, m.NeedCache):
            answer = await self._services.caches.provide(question)
        else:
            try:
                answer = Answer(await self._services.checker.faults(question))
            except CheckFailed as error:
                answer = Answer(None, str(error))
        self._child.send(answer)
