"""One card over the whole run. It starts and replaces worker processes as its state asks."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import Mapping
from functools import partial

import structlog

from hashrig.config import HeatConfig
from hashrig.config.sections.clocks import CLOCK_KEYS
from hashrig.devices.hardware.sensors import Reading
from hashrig.devices.info import DeviceInfo
from hashrig.devices.runtime import kernel_cache
from hashrig.mining.assignment import Assigner, Assignment
from hashrig.mining.cards.heat import Thermostat, temperatures
from hashrig.mining.cards.meter import Meter
from hashrig.mining.cards.state import CardState, Event, Failure, Phase
from hashrig.mining.cards.worker_handle import Services, WorkerHandle
from hashrig.mining.children import SLOW_START, Backoff, start_logged
from hashrig.mining.snapshot import DeviceStatus, PoolOptions
from hashrig.process.child import Child
from hashrig.tasks import cancel, in_thread, is_set_within

WORKER = "hashrig.mining.worker.main"
_TIME_TO_FINISH = 0.3
_TIMEOUTS_TO_END = 2
"""A driver may take some seconds to free a killed worker's memory, which is no reason for a reboot."""
_TIME_TO_SET_CLOCKS, _TIME_TO_RESTORE_CLOCKS = 3.0, 0.7


class Card:
    def __init__(
        self, info: DeviceInfo, assigner: Assigner, meter: Meter, services: Services, spare: Child | None
    ) -> None:
        """`spare` is a worker process that has already started."""
        self.info, self.meter, self.state = info, meter, CardState(assigner)
        self.log = structlog.get_logger().bind(device=info.id)
        self.begun: Assignment | None = None
        """What the device last began to hash, under this worker or an earlier one."""
        self.services, self._spare = services, spare
        self._worker: WorkerHandle | None = None
        self._clocks = services.clocks[info.id]
        self._thermostats: dict[str, Thermostat] = defaultdict(Thermostat)
        self._hot: set[str] = set()
        self._killed: dict[Child, float] = {}
        """The workers that have not ended yet, with the time at which each was killed."""
        self._has_pools = asyncio.Event()
        self._task = asyncio.create_task(self._run())

    def raise_bug(self) -> None:
        """Raise the exception that has ended the card's task, if one has."""
        if self._task.done() and not self._task.cancelled():
            self._task.result()

    def assign(self, best: Assignment | None, meanwhile: Assignment | None) -> None:
        self.state.assign(best, meanwhile)
        (self._has_pools.set if self.state.pools else self._has_pools.clear)()
        self._clocks.request(self.state.clocks, self.state.builds_dataset)
        if self._worker:
            self._worker.follow_state()

    async def set_clocks_for_load(self, builds_dataset: bool) -> None:
        self.state.builds_dataset = builds_dataset
        self._clocks.request(self.state.clocks, builds_dataset)
        await self._clocks.settled(_TIME_TO_SET_CLOCKS)

    def watch_heat(self, reading: Reading, heat: HeatConfig) -> None:
        """The card pauses for as long as any of its sensors is too hot."""
        was_hot, self._hot = self._hot, set()
        for sensor, (temperature, limit) in temperatures(reading, heat).items():
            if self._thermostats[sensor].too_hot(sensor in was_hot, temperature, limit, time.monotonic()):
                self._hot.add(sensor)
                if sensor not in was_hot:
                    self.log.warning(
                        "too hot; pausing", sensor=sensor, temperature=temperature, limit=limit.pause_above
                    )
        self.state.set_pause("heat", bool(self._hot))
        if was_hot and not self._hot:
            self.log.info("no longer too hot; resuming", temperature=reading.temperature)

    def exclude(self, assignment: Assignment, reason: str, whole_algorithm: bool = False) -> None:
        """Leave the assignment's pool, or every pool of its algorithm, for a while."""
        subject = assignment.algorithm if whole_algorithm else assignment.pool
        what = assignment.algorithm if whole_algorithm else f"the pool {assignment.pool_name}"
        retry = self.state.exclusions.add(subject, reason, time.monotonic())
        self.log.error(f"the device cannot mine {what}", name=self.info.name, reason=reason, retry_in=retry)

    async def stop(self) -> None:
        self.state.handle(Event.STOP)
        try:
            if self._worker:
                self._worker.follow_state()
                await asyncio.wait([self._task], timeout=_TIME_TO_FINISH)
        finally:
            await cancel([self._task])
            if self._spare:
                await self._spare.end()
            self._clocks.request({})
            await self._clocks.settled(_TIME_TO_RESTORE_CLOCKS)

    async def _run(self) -> None:
        backoff = Backoff()
        while await self._has_pools.wait():
            started = time.time()
            failure, hashing_seconds = await self._run_worker()
            if self.state.phase is Phase.STOPPED:
                return
            self.meter.restarts += 1
            pause = backoff.after(hashing_seconds)
            self._recover(failure, bool(hashing_seconds), pause)
            self.services.reassign()
            if failure.caches_suspect:
                await asyncio.wait(
                    [asyncio.wrap_future(in_thread(partial(kernel_cache.clear, started)))], timeout=SLOW_START
                )
            await asyncio.sleep(pause)

    async def _run_worker(self) -> tuple[Failure, float]:
        async with contextlib.AsyncExitStack() as running:
            async with self.services.starts:
                try:
                    child, self._spare = self._spare or await start_logged(WORKER), None
                except OSError as error:
                    return Failure("broken", f"no process could be started: {error}"), 0.0
                self.log.info("worker started", pid=child.pid)
                self.state.handle(Event.WORKER_STARTED)
                worker = self._worker = WorkerHandle(child, self)
                serving = asyncio.create_task(worker.run())
                running.callback(setattr, self, "_worker", None)
                running.push_async_callback(cancel, [serving])
                self.services.reassign()
                await is_set_within(worker.has_spoken, SLOW_START)
            failure = await serving
            self._killed[child] = time.monotonic()
            return failure, worker.hashing_seconds

    def _stuck_pid(self, now: float) -> int | None:
        self._killed = {child: since for child, since in self._killed.items() if child.status is None}
        patience = _TIMEOUTS_TO_END * self.state.assigner.config.mining.worker_timeout
        return next((child.pid for child, since in self._killed.items() if now - since > patience), None)

    def _recover(self, failure: Failure, hashed: bool, pause: float) -> None:
        failed_at = failure.assignment
        totals = self.meter.totals.get(failed_at.algorithm) if failed_at else None
        profile = self._clocks.in_force(self.state.profiles).get(failed_at.algorithm if failed_at else "", {})
        remedy = self.state.fail(
            failure, hashed, totals.seconds if totals else 0.0, bool(profile.keys() & CLOCK_KEYS)
        )
        if remedy == "restart":
            self.log.warning("replacing the worker", reason=failure.reason, pause=pause)
        elif remedy == "retest":
            self.log.error("the device gives bad results; testing it again", reason=failure.reason)
        elif remedy == "stock clocks":
            self.log.error("the device fails at its clocks; going back to stock", reason=failure.reason)
        elif failed_at:
            self.exclude(failed_at, failure.reason, whole_algorithm=remedy == "leave the algorithm")

    def status(self, sensors: Reading, pool_faults: Mapping[int, str]) -> DeviceStatus:
        now, state, ledger = time.monotonic(), self.state, self.services.shares.ledger
        rate, tally, assignment = (
            self.meter.rate(now, state.algorithm),
            ledger.devices[self.info.id],
            state.assignment,
        )
        (shown, detail), profiles = state.shown(rate, now), state.profiles
        return DeviceStatus(
            id=self.info.id,
            index=self.info.index,
            name=self.info.name,
            state=shown,
            detail=detail,
            pid=self._worker.pid if self._worker else None,
            algorithm=state.algorithm,
            pool=ledger.labels[assignment.job.origin] if assignment else None,
            rate=rate if shown == "mining" else 0.0,
            efforts=self.meter.with_accepted(tally.accepted_hashes),
            shares=tally.shares(),
            hardware_errors=self.meter.hardware_errors,
            restarts=self.meter.restarts,
            sensors=sensors,
            pause=state.pause if shown == "paused" else None,
            clocks=self._clocks.applied,
            stuck_pid=self._stuck_pid(now),
            clock_refusals=self._clocks.refusals(profiles),
            at_stock=tuple(sorted(state.at_stock)),
            options=PoolOptions(
                device=self.info,
                settings=state.assigner.settings,
                pool=assignment.pool if assignment else None,
                switching=state.next is not None,
                obstacles=state.obstacles(now, pool_faults),
                switch_costs=dict(self.meter.switch_costs),
                clocks=self._clocks.in_force(profiles),
                builds_dataset=state.builds_dataset,
            ),
        )
