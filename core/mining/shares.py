"""The way of a share: from a kernel's hit, through the host's check, to the pool's answer and the books."""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

import structlog

from hashrig.algorithm.evidence import Hit
from hashrig.algorithm.work import prefix
from hashrig.mining.assignment import Order
from hashrig.mining.checking import Checker, CheckFailed
from hashrig.mining.messages import Hash
from hashrig.mining.statistics import Meter, Tally
from hashrig.pools.job import Outcome, Share
from hashrig.pools.tasks import cancel

log = structlog.get_logger()

CAPACITY = 2048
"""Hits that may be on their way at once."""
_PROBE_CAPACITY = 128
_OVERLOADED = Outcome("dropped", "too many shares are waiting; ask the pool for a higher difficulty")
_STOPPED = Outcome("dropped", "hashrig stopped before the share was answered")
_OVERLOAD_LOG_INTERVAL = 10.0


@dataclass(frozen=True)
class Candidate:
    device: str
    meter: Meter
    order: Order
    roll: int
    version: int
    hit: Hit

    @property
    def claims_share(self) -> bool:
        """False for a hit that the kernel reported only so that the host can test it."""
        return self.hit.prefix <= prefix(self.order.job.target)


class ShareDesk:
    def __init__(self, checker: Checker, submit: Callable[[Share], Awaitable[Outcome]]) -> None:
        self.total = Tally()
        self.pools: defaultdict[str, Tally] = defaultdict(Tally)
        self.listeners: list[Callable[[str, Order, Outcome], None]] = []
        self._checker, self._submit = checker, submit
        self._tasks: set[asyncio.Task[None]] = set()
        self._next_overload_log = 0.0
        self._labels: dict[int, str] = {}

    def label(self, pools: Mapping[int, str]) -> None:
        """Take the pools' names, by origin. Those that are alike get numbers, to keep their books apart."""
        taken: set[str] = set()
        for origin, name in pools.items():
            choices = (name if number == 1 else f"{name} #{number}" for number in itertools.count(1))
            self._labels[origin] = next(label for label in choices if label not in taken)
            taken.add(self._labels[origin])

    def label_of(self, origin: int) -> str:
        return self._labels[origin]

    def take(self, candidate: Candidate, checked: Callable[[bool], None]) -> None:
        """`checked` is told whether the device's hash was right."""
        if len(self._tasks) < (CAPACITY if candidate.claims_share else _PROBE_CAPACITY):
            task = asyncio.create_task(self._follow(candidate, checked))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        else:
            self._drop_unchecked(candidate, _OVERLOADED)

    async def close(self, seconds: float) -> None:
        """Give the shares on their way this long, and book the rest as dropped."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)
        await cancel(self._tasks)

    async def _follow(self, candidate: Candidate, checked: Callable[[bool], None]) -> None:
        order, hit = candidate.order, candidate.hit
        work = order.job.work(candidate.roll, candidate.version)
        try:
            digest = await self._checker.hash(Hash(order.loadout.algorithm, work, hit.nonce))
        except CheckFailed as error:
            self._drop_unchecked(candidate, Outcome("dropped", str(error)))
            return
        except asyncio.CancelledError:
            self._drop_unchecked(candidate, _STOPPED)
            raise
        checked(right := hit.agrees_with(digest))
        if not right:
            candidate.meter.hardware_errors += 1
            log.warning("hardware error", device=candidate.device, detail=hit.mismatch(digest))
        elif digest.value <= order.job.target:
            tallies, outcome = self._count(candidate), _STOPPED
            try:
                share = Share(order.job, candidate.roll, candidate.version, hit.nonce, digest)
                outcome = await self._submit(share)
            finally:
                self._settle(candidate, tallies, outcome)

    def _drop_unchecked(self, candidate: Candidate, outcome: Outcome) -> None:
        if candidate.claims_share:
            self._settle(candidate, self._count(candidate), outcome)

    def _count(self, candidate: Candidate) -> list[Tally]:
        pool = self.label_of(candidate.order.job.origin)
        tallies = [self.total, self.pools[pool], candidate.meter.tally]
        for tally in tallies:
            tally.found += 1
        return tallies

    def _settle(self, candidate: Candidate, tallies: list[Tally], outcome: Outcome) -> None:
        order = candidate.order
        for tally in tallies:
            tally.settle(outcome)
        for listener in self.listeners:
            listener(candidate.device, order, outcome)
        about = log.bind(device=candidate.device, pool=order.pool_name, job=order.job.id)
        if outcome.kind == "accepted":
            candidate.meter.accepted(order.algorithm, order.job.target)
            latency = round(outcome.latency or 0.0, 4)
            difficulty = float(f"{order.job.difficulty:.5g}")
            about.info("share accepted", difficulty=difficulty, latency=latency, routine=True)
        elif outcome is _STOPPED or outcome.stale:
            about.info(f"share {outcome.kind}", reason=outcome.reason, routine=True)
        elif outcome is not _OVERLOADED:
            about.warning(f"share {outcome.kind}", reason=outcome.reason)
        elif (now := time.monotonic()) >= self._next_overload_log:
            self._next_overload_log = now + _OVERLOAD_LOG_INTERVAL
            about.warning("shares are being dropped", reason=outcome.reason)
