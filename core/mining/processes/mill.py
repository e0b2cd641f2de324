"""Keeps a device's queue full, and says how long the worker may sleep."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from hashrig.algorithm.work import MAX_TARGET, Work, expected_hashes
from hashrig.devices.batch import HIT_CAPACITY, Batch
from hashrig.devices.pacing import Pacer
from hashrig.devices.searcher import Searcher
from hashrig.mining.messages import Found, Notice, Report, Started
from hashrig.mining.space import Cursor, Stretch
from hashrig.pools.job import Job

PROBES_A_SECOND = 2
"""However hard the pool's target, a sound device reports this many hits for the host to check."""
MOST_HITS_A_SECOND = 200
_FLOOD = (
    f"the difficulty is far too low, so only the best {MOST_HITS_A_SECOND} shares a second are looked for; "
    "ask the pool for a higher one"
)
_WAKE_AT = 1.15
"""In batch lengths. The batch behind keeps the device busy, so it pays to wake late rather than twice."""
_MOST_QUEUED = 4
_WIDE_GRID = 65535
_LONGEST_FIRST_LAUNCH = 120.0


@dataclass
class Task:
    """A job, and this worker's part of it."""

    number: int
    job: Job
    cursor: Cursor
    begun: bool = False


@dataclass(slots=True)
class _Queued:
    batch: Batch
    number: int
    stretch: Stretch
    first_of_job: bool
    may_compile: bool


class Mill:
    def __init__(self, searcher: Searcher, pacer: Pacer, send: Callable[[object], None]) -> None:
        self.searcher, self.pacer = searcher, pacer
        self.report = Report()
        self._send = send
        self._queue: deque[_Queued] = deque()
        self._header: tuple[int, int, int] | None = None
        self._works: tuple[Work, ...] = ()
        self._shapes: set[tuple[int, bool]] = set()
        self._flooded = False
        self._head_started = 0.0
        """An estimate of when the device began the oldest batch."""
        self._head_seen_running = 0.0
        self._counted_until = 0.0

    @property
    def oldest_job(self) -> int | None:
        """The number of the job that the device is on, or None if it is idle."""
        return self._queue[0].number if self._queue else None

    @property
    def making_progress(self) -> bool:
        """False while the batch that was running at the last report still is."""
        if self.report.hashes or not self._queue:
            return True
        return self._queue[0].may_compile and time.perf_counter() - self._head_started < _LONGEST_FIRST_LAUNCH

    def turn(self, task: Task | None) -> float | None:
        """Collect what has finished and queue more of `task`. Returns seconds to sleep, or None if idle."""
        now = time.perf_counter()
        if not self._queue:
            self._counted_until = now
        while self._queue:
            if not self._queue[0].batch.done():
                self._head_seen_running = now
                break
            self._collect(self._queue.popleft(), now)
            if self._queue:
                self._announce(self._queue[0])
                if now - self._head_started < self._head_length() / 2:
                    break
        while task and task.cursor.left and self._has_room():
            self._launch(task)
        if not self._queue:
            return None
        running = time.perf_counter() - self._head_started
        left = self._head_length() * _WAKE_AT - running
        return max(left, 0.0005) if left > 0 else min(max(running / 5, 0.0005), 0.1)

    def _head_length(self) -> float:
        return self._queue[0].batch.count / self.pacer.rate if self.pacer.rate else 0.0

    def _has_room(self) -> bool:
        """Two batches; more only where the end of a header has cut one short."""
        queue = self._queue
        if len(queue) < 2:
            return True
        return len(queue) < _MOST_QUEUED and sum(q.batch.count for q in queue) * 4 < self.pacer.size * 5

    def _launch(self, task: Task) -> None:
        job, plan = task.job, self.searcher.plan
        stretch, target = task.cursor.take(self.pacer.size), self._target(job.target)
        if (header := (task.number, stretch.roll, stretch.first_version)) != self._header:
            self._header = header
            self._works = tuple(
                job.work(stretch.roll, stretch.first_version + i) for i in range(plan.headers)
            )
        batch = self.searcher.start(self._works, stretch.first_nonce, stretch.count, target)
        self._queue.append(_Queued(batch, task.number, stretch, not task.begun, self._may_compile(batch)))
        task.begun = True
        if len(self._queue) == 1:
            self._head_started = time.perf_counter()
            self._announce(self._queue[0])

    def _target(self, pools: int) -> int:
        """The pool's target, unless that would bring too few hits to test the device by, or a flood."""
        headers = self.searcher.plan.headers
        if not (rate := self.pacer.rate * headers):
            return min(pools, MAX_TARGET // max(1, 2 * self.pacer.size * headers // HIT_CAPACITY))
        easiest = MAX_TARGET // max(1, int(rate / MOST_HITS_A_SECOND))
        if pools <= easiest:
            return max(pools, MAX_TARGET // max(1, int(rate / PROBES_A_SECOND)))
        if not self._flooded:
            self._flooded = True
            self._send(Notice(_FLOOD))
        return easiest

    def _may_compile(self, batch: Batch) -> bool:
        """A CPU runtime compiles at a program's first launch, and again at its first wide grid."""
        searcher = self.searcher
        if searcher.device.info.kind == "gpu":
            return False
        period = searcher.algorithm.period(batch.works[0])
        shape = period, searcher.plan.search[0].global_size(batch.count) >= _WIDE_GRID
        if shape in self._shapes:
            return False
        self._shapes = {shape, *(known for known in self._shapes if known[0] == period)}
        return True

    def _announce(self, head: _Queued) -> None:
        if head.first_of_job:
            self._send(Started(head.number, time.time()))

    def _collect(self, done: _Queued, now: float) -> None:
        batch, report = done.batch, self.report
        seconds = batch.seconds()
        self.pacer.record(batch.count, seconds)
        self._head_started = min(max(self._head_started + seconds, self._head_seen_running), now)
        elapsed, self._counted_until = now - self._counted_until, now
        report.seconds += seconds if done.may_compile and elapsed > 1 else elapsed
        report.hashes += batch.hashes
        report.expected_hits += batch.hashes / expected_hashes(batch.target)
        if hits := batch.hits():
            report.hits += len(hits)
            self._send(Found(done.number, done.stretch.roll, done.stretch.first_version, hits))
