"""Keeps a device's queue full, and says how long the worker may sleep."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from hashrig.algorithm.work import Work
from hashrig.devices.runtime.batch import HIT_CAPACITY, Batch
from hashrig.devices.runtime.pacing import BatchSizer
from hashrig.devices.runtime.searcher import Searcher
from hashrig.mining.messages import Found, Mine, Report, Started
from hashrig.mining.space import Cursor, NonceRange
from hashrig.process.channel import Notice

PROBES_A_SECOND = 2
"""However hard the pool's target, a sound device reports this many hits for the host to check."""
MOST_HITS_A_SECOND = 200
_FLOOD = (
    f"the difficulty is far too low, so only the best {MOST_HITS_A_SECOND} shares a second are looked for; "
    "ask the pool for a higher one"
)
_WAKE_AT = 1.15
"""When to wake, in batch lengths. The next batch keeps the device busy, so waking late costs nothing."""
_LONGEST_SLICE_POLL = 0.01
_MOST_QUEUED = 4
_WIDE_GRID = 65535
_LONGEST_FIRST_LAUNCH = 120.0


@dataclass
class Task:
    """A job, and this worker's part of it."""

    order: Mine
    work: Work
    """The job's first header."""
    cursor: Cursor
    begun: bool = False


@dataclass(slots=True)
class _Queued:
    batch: Batch
    number: int
    nonces: NonceRange
    first_of_job: bool
    may_compile: bool


class BatchQueue:
    def __init__(self, searcher: Searcher, sizer: BatchSizer, send: Callable[[object], None]) -> None:
        self.searcher, self.sizer = searcher, sizer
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
        self._slices_seen = 0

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

    def step(self, task: Task | None) -> float | None:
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
        if self._queue:
            self._queue[-1].batch.done()  # This queues its next slices.
        while task and task.cursor.left and self._has_room():
            self._launch(task)
        if not self._queue:
            return None
        if self.searcher.plan.sliced:
            return self._slice_poll()
        running = time.perf_counter() - self._head_started
        left = self._head_length() * _WAKE_AT - running
        return max(left, 0.0005) if left > 0 else min(max(running / 5, 0.0005), 0.1)

    def abandon(self) -> None:
        """Give up the attempts that have slices left, since their job is of no more use."""
        for queued in self._queue:
            queued.batch.abandon()

    def slices_advanced(self) -> bool:
        """Whether a long attempt has moved on since the last call."""
        before, self._slices_seen = self._slices_seen, self.searcher.slices_queued
        return self.searcher.plan.sliced and before != self._slices_seen

    def _slice_poll(self) -> float:
        slices = sum(launch.ends_slice for launch in self.searcher.plan.search) + 1
        return min(max(self._head_length() / slices / 2, 0.001), _LONGEST_SLICE_POLL)

    def _head_length(self) -> float:
        return self._queue[0].batch.count / self.sizer.rate if self.sizer.rate else 0.0

    def _has_room(self) -> bool:
        """Two batches are queued, or more where the end of a header has cut one short."""
        queue = self._queue
        if queue and not queue[-1].batch.all_queued:
            return False
        if len(queue) < 2:
            return True
        return len(queue) < _MOST_QUEUED and sum(q.batch.count for q in queue) * 4 < self.sizer.size * 5

    def _launch(self, task: Task) -> None:
        job, plan = task.order.job, self.searcher.plan
        nonces, target = task.cursor.take(self.sizer.size), self._target(job.target)
        if (header := (task.order.number, nonces.roll, nonces.first_version)) != self._header:
            self._header = header
            self._works = tuple(job.work(nonces.roll, nonces.first_version + i) for i in range(plan.headers))
        batch = self.searcher.start(self._works, nonces.first_nonce, nonces.count, target)
        self._queue.append(
            _Queued(batch, task.order.number, nonces, not task.begun, self._may_compile(batch))
        )
        task.begun = True
        if len(self._queue) == 1:
            self._head_started = time.perf_counter()
            self._announce(self._queue[0])

    def _target(self, pool_target: int) -> int:
        """The pool's target, unless that would bring too few hits to test the device by, or a flood."""
        target_for = self.searcher.target_for
        if not (rate := self.sizer.rate):
            return min(pool_target, target_for(HIT_CAPACITY / 2, self.sizer.size))
        easiest = target_for(MOST_HITS_A_SECOND, rate)
        if pool_target <= easiest:
            return max(pool_target, target_for(PROBES_A_SECOND, rate))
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
        self.sizer.record(batch.count, seconds)
        self._head_started = min(max(self._head_started + seconds, self._head_seen_running), now)
        elapsed, self._counted_until = now - self._counted_until, now
        report.seconds += seconds if done.may_compile and elapsed > 1 else elapsed
        report.hashes += batch.hashes
        if not batch.abandoned:
            report.expected_hits += self.searcher.expected_hits(batch.count, batch.target)
        if hits := batch.hits():
            report.hits += len(hits)
            self._send(Found(done.number, done.nonces.roll, done.nonces.first_version, hits))
