"""The process that drives one device. It sleeps until a message comes or a batch ends."""

import time
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial

from hashrig.algorithm.plan import DoesNotFit, PlanError
from hashrig.algorithm.registry import installed_plugins
from hashrig.algorithm.work import Work
from hashrig.devices.info import BuildError, SelfTestError
from hashrig.devices.runtime.pacing import BatchSizer
from hashrig.devices.runtime.searcher import Searcher
from hashrig.errors import describe_error
from hashrig.mining import messages as m
from hashrig.mining.space import Cursor, Space, Span
from hashrig.mining.worker.batch_queue import BatchQueue, Task
from hashrig.mining.worker.loader import Loader
from hashrig.mining.worker.state import TRANSITIONS, Event, State
from hashrig.process.channel import Answer, Channel, connect, keep_alive, leave
from hashrig.tasks import in_thread

SET_UP_TIMEOUTS = 40
"""How many worker timeouts one step of loading, such as a compilation, may take."""
_REPORT_INTERVAL = 1.0
_REPORT_SLACK = 0.05
"""A report waits this long for a wake-up that is due anyway."""
_POLL_WHILE_LOADING = 0.01
_KINDS: dict[type[Exception], m.FailureKind] = {
    DoesNotFit: "unfit",
    PlanError: "unusable",
    BuildError: "unusable",
    SelfTestError: "wrong",
    Exception: "broken",
}


def _prebuild(searcher: Searcher, work: Work, sooner: list[Future[None]]) -> None:
    """Compile a period's program, after those that are needed sooner."""
    wait(sooner)
    searcher.prebuild(work)


class Worker:
    def __init__(self, channel: Channel, loader: Loader) -> None:
        self._channel, self._loader = channel, loader
        self._state = State.IDLE
        self._task: Task | None = None
        """The latest job. It stays while the worker idles, so that its search can go on."""
        self._wanted = False
        self._need_span_below = 0
        self._load: tuple[m.Mine, Future[Searcher]] | None = None
        """The latest load, and the job that it was started for."""
        self._batches: BatchQueue | None = None
        self._periods: dict[int, Future[None]] = {}
        self._last_batches: BatchQueue | None = None
        """The queue from before the latest load. A change to a spare dataset goes on with it."""
        self._next_report = 0.0

    def run(self) -> None:
        try:
            while True:
                message = self._channel.receive(self._step())
                while message is not None:
                    self._handle(message)
                    message = self._channel.receive(0)
        except Exception as error:
            kind = next(kind for cause, kind in _KINDS.items() if isinstance(error, cause))
            self._channel.send(m.Failed(self._job_in_hand(), kind, describe_error(error)))

    def _fire(self, event: Event) -> None:
        self._state = TRANSITIONS[self._state][event]

    def _handle(self, message: object) -> None:
        match message:
            case m.Mine(job=job, span=span):
                space, last = Space.of(job), self._task
                cursor = last.cursor if last and last.cursor.space == space else Cursor(space)
                if last and cursor is not last.cursor and (job.clean or job.origin != last.order.job.origin):
                    self._abandon()
                self._task, self._wanted = Task(message, job.work(0), cursor), True
                self._next_report = min(self._next_report, time.monotonic() + message.timeout / 4)
                self._fire(Event.JOB_CHANGED)
                self._handle(span)
            case Span(count=count) if self._task and count:
                self._task.cursor.add(message)
                self._need_span_below = count // 2 + 1
            case m.Idle():
                self._wanted = False
                self._abandon()
                self._fire(Event.JOB_CHANGED)
            case m.Exit():
                self._abandon()
                self._fire(Event.EXIT)
            case m.Prepare():
                self._loader.prepare(message)
            case Answer():
                self._loader.answers.put(message)

    def _abandon(self) -> None:
        if self._batches:
            self._batches.abandon()

    def _step(self) -> float:
        """Do what is due, and return how long to sleep."""
        if self._task:
            self._advance(self._task)
        task = self._task if self._state is State.MINING else None
        sleep = self._batches.step(task) if self._batches else None
        if task and task.cursor.left < self._need_span_below:
            self._need_span_below = 0
            self._channel.send(m.NeedSpan(task.order.number))
        if sleep is None and self._state is State.EXITING:
            self._report()
            leave()
        if (now := time.monotonic()) >= self._next_report:
            timeout = self._task.order.timeout if self._task else float("inf")
            self._next_report = now + min(_REPORT_INTERVAL, timeout / 4)
            self._report()
        if sleep is None:
            sleep = _REPORT_INTERVAL if self._state in (State.IDLE, State.MINING) else _POLL_WHILE_LOADING
        return min(sleep, self._next_report - now + _REPORT_SLACK)

    def _advance(self, task: Task) -> None:
        """Take every step toward mining the task that can be taken now."""
        if self._state is State.LOADING and self._load and self._load[1].done():
            self._adopt(self._load[0], self._load[1].result())
            self._fire(Event.LOADED)
        if self._state in (State.IDLE, State.COMPILING) and self._wanted:
            self._fire(self._readiness(task))
        if self._state is State.DRAINING and not (self._batches and self._batches.oldest_job):
            self._report()
            old, self._batches, self._periods = self._batches, None, {}
            self._load = (
                task.order,
                self._loader.start(task.order.kernel, task.work, old.searcher if old else None),
            )
            self._fire(Event.DRAINED)

    def _readiness(self, task: Task) -> Event:
        batches, load = self._batches, self._load
        if not (
            batches and load and load[0].kernel == task.order.kernel and batches.searcher.serves(task.work)
        ):
            return Event.KERNEL_MISSING
        batches.sizer.seconds, algorithm = task.order.batch_time, batches.searcher.algorithm
        if blocks := algorithm.period_blocks:
            # One block can follow another sooner than a compiler is done, so two blocks are prepared for.
            period, ahead = algorithm.period(task.work), 2 if blocks == 1 else 1
            known, self._periods = self._periods, {}
            for wanted in range(period, period + ahead + 1):
                work, before = replace(task.work, height=wanted * blocks), list(self._periods.values())
                self._periods[wanted] = known.get(wanted) or in_thread(
                    partial(_prebuild, batches.searcher, work, before)
                )
            if not self._periods[period].done():
                return Event.PROGRAM_MISSING
            self._periods[period].result()
        return Event.READY

    def _adopt(self, order: m.Mine, searcher: Searcher) -> None:
        self._loader.build_ahead(order.kernel, order.job.work(0), searcher)
        if self._last_batches and self._loader.resumed:
            self._batches = self._last_batches
            self._batches.searcher = searcher
            return
        plan, dataset = searcher.plan, searcher.algorithm.dataset
        sizer = BatchSizer.for_plan(plan, searcher.device.info, order.kernel.choices, order.batch_time)
        self._batches = self._last_batches = BatchQueue(searcher, sizer, self._channel.send)
        self._channel.send(
            m.Loaded(
                searcher.algorithm.name,
                dict(plan.tuning),
                plan.headers,
                # Building ahead slows the search just when its rate would be judged.
                None if dataset and dataset.for_each_block else searcher.expected_rate,
                plan.hashes_per_nonce,
                self._loader.lowest_good_rates.get(searcher.algorithm.name),
            )
        )

    def _job_in_hand(self) -> int:
        if self._state is State.LOADING and self._load:
            return self._load[0].number
        return self._task.order.number if self._task else 0

    def _report(self) -> None:
        """A worker that makes no progress sends nothing, and so is replaced."""
        batches, report = self._batches, m.Report()
        if self._task and self._loader.stalled_for > SET_UP_TIMEOUTS * self._task.order.timeout:
            return
        if batches:
            if not batches.making_progress:
                if batches.slices_advanced():
                    keep_alive()
                return
            report, batches.report = batches.report, report
        report.oldest_job = (batches and batches.oldest_job) or self._job_in_hand()
        self._channel.send(report)


def main() -> None:
    channel = connect()
    installed_plugins()
    opening = channel.receive()
    assert isinstance(opening, m.Open)
    Worker(channel, Loader(opening.device, channel.send)).run()
    leave(1)


if __name__ == "__main__":
    main()
