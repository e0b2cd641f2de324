"""One device over the whole run: it replaces workers that fail, and parks itself when that does not help."""

import asyncio
import time
from collections.abc import Callable, Mapping

import structlog

from hashrig.config import PoolConfig
from hashrig.devices.healing import after_crash
from hashrig.devices.info import DeviceInfo
from hashrig.devices.sensors import Reading
from hashrig.mining.assignment import Bars, Order, Orders
from hashrig.mining.children import Backoff, Child
from hashrig.mining.heat import Thermostat
from hashrig.mining.shift import Ending, Services, Shift
from hashrig.mining.snapshot import DeviceStatus, Pause, Standing, State
from hashrig.mining.statistics import Meter
from hashrig.pools.tasks import cancel

WORKER = "hashrig.mining.processes.worker"
_FALSE_STARTS_FORGIVEN = {"broken": 5, "unfit": 1, "unusable": 1, "wrong": -1}
"""The last worker may still hold memory, or a compiler have lost its files, so even those get a retry."""
_CLEAN_RECORD = 600.0
"""Seconds of sound work after which wrong results count as a first offence again."""
_TIME_TO_FINISH = 0.3
_PAUSES = {"operator": "by the operator", "heat": "too hot", "loss": "it would mine at a loss"}


class Card:
    def __init__(
        self,
        info: DeviceInfo,
        orders: Orders,
        services: Services,
        changed: Callable[[], None],
        spare: Child | None = None,
    ) -> None:
        """`changed` asks for the card to be steered anew. `spare` is a worker that has already started."""
        self.info, self.orders = info, orders
        self.meter, self.bars, self.thermostat = Meter(), Bars(), Thermostat()
        self.held = False
        """Paused by the operator."""
        self.preferred: tuple[PoolConfig, ...] | None = None
        """Pools that go before the config's order. Empty means that the card idles."""
        self.pools: list[int] | None = None
        self.log = structlog.get_logger().bind(device=info.id)
        self._services, self._changed, self._spare = services, changed, spare
        self._order: Order | None = None
        self._last_order: Order | None = None
        self._last_mined: Order | None = None
        self._shift: Shift | None = None
        self._has_pools = asyncio.Event()
        self._last_failure = ""
        self._false_starts = 0
        self._suspected_of: dict[str, float] = {}
        """By algorithm, the hashing seconds at which the card last gave wrong results."""
        self._stopping = False
        self._task = asyncio.create_task(self._run())

    @property
    def crash(self) -> BaseException | None:
        """A bug that has ended the card's task, which the supervisor must not outlive unnoticed."""
        return self._task.exception() if self._task.done() and not self._task.cancelled() else None

    @property
    def order(self) -> Order | None:
        return self._order

    @property
    def _pause(self) -> Pause | None:
        if self.held:
            return "operator"
        if self.thermostat.too_hot:
            return "heat"
        return "loss" if self.preferred == () else None

    def steer(self, pools: list[int], order: Order | None, meanwhile: Order | None = None) -> None:
        """`pools` are those that it may mine, and `order` is from the best of them that has a job.

        `meanwhile` is from the pool that the card is leaving, and is mined while the other's kernel loads.
        """
        (self._has_pools.set if pools else self._has_pools.clear)()
        if self._shift and not self._stopping:
            order = self._shift.head_for(None if self._pause else order, meanwhile) or order
        self.pools, self._order = pools, order
        self._last_order = order or self._last_order

    def forgive(self) -> None:
        self.bars.clear()
        self._suspected_of.clear()

    async def stop(self) -> None:
        self._stopping = True
        try:
            if self._shift:
                self._shift.finish()
                await asyncio.wait([self._task], timeout=_TIME_TO_FINISH)
        finally:
            await cancel([self._task])
            if self._spare:
                await self._spare.end()

    async def _run(self) -> None:
        backoff = Backoff()
        while await self._has_pools.wait():
            ending, worked = await self._work_a_shift()
            if self._stopping:
                return
            self.meter.restarts += 1
            self._last_failure = ending.reason
            pause = backoff.after(worked)
            if not self._bar(ending, worked):
                self.log.warning("replacing the worker", reason=ending.reason, pause=pause)
            if ending.caches_suspect:
                after_crash()
            self._changed()
            await asyncio.sleep(pause)

    async def _work_a_shift(self) -> tuple[Ending, float]:
        try:
            child, self._spare = self._spare or await Child.start(WORKER), None
        except OSError as error:
            return Ending("broken", f"no process could be started: {error}"), 0.0
        self.log.info("worker started", pid=child.pid)
        shift = Shift(
            child, self.info.id, self.meter, self._services, self._changed, self._bar_pool, self._last_mined
        )
        self._shift = shift
        self._changed()
        try:
            return await shift.run(), shift.hashing_seconds
        finally:
            self._shift, self._last_mined = None, shift.running

    def _bar(self, ending: Ending, worked: float) -> bool:
        """Take the pool or algorithm away from the card if another try is pointless, and say whether so."""
        order = ending.order
        self._false_starts = 0 if worked else self._false_starts + 1
        if order is None or self._false_starts <= _FALSE_STARTS_FORGIVEN[ending.kind]:
            return False
        if ending.kind == "wrong":
            seconds, last = (
                self.meter.efforts[order.algorithm].seconds,
                self._suspected_of.get(order.algorithm),
            )
            self._suspected_of[order.algorithm] = seconds
            if last is None or seconds - last > _CLEAN_RECORD:
                self.log.error("the device gives bad results; testing it again", reason=ending.reason)
                return True
        self._false_starts = 0
        if ending.kind == "unfit":
            self._bar_pool(order, ending.reason)
        else:
            self._add_bar(order.algorithm, order.algorithm, ending.reason)
        return True

    def _bar_pool(self, order: Order, reason: str) -> None:
        self._add_bar(order.pool, f"the pool {order.pool_name}", reason)

    def _add_bar(self, subject: int | str, what: str, reason: str) -> None:
        retry = self.bars.add(subject, reason, time.monotonic())
        self.log.error(f"the device cannot mine {what}", name=self.info.name, reason=reason, retry_in=retry)

    def _state(self, rate: float, now: float) -> tuple[State, str]:
        shift = self._shift
        if self._stopping:
            return "stopped", ""
        if self.pools == []:
            return "parked", "; ".join(self.bars.in_force(now).values()) or "no pool has its algorithm"
        if pause := self._pause:
            return "paused", _PAUSES[pause]
        if shift is None:
            return ("restarting", self._last_failure) if self._last_failure else ("starting", "")
        if shift.loading:
            stage, done = shift.loading.stage, shift.loading.done
            return "loading", f"{stage} {done:.0%}" if done else stage
        if self._order is None:
            return "waiting", "no pool has a job"
        if shift.loaded is None:
            return "starting", ""
        return ("waiting", "the job is used up") if shift.exhausted and not rate else ("mining", "")

    def standing(self, pool_faults: Mapping[int, str]) -> Standing:
        bars, settings = self.bars.in_force(time.monotonic()), self.orders.settings
        return Standing(
            device=self.info,
            settings=settings,
            pool=self._order.pool if self._order else None,
            switching=bool(self._shift and self._shift.switching),
            obstacles={
                index: bars.get(index) or bars.get(pool.algorithm) or pool_faults.get(index, "")
                for index, pool in enumerate(self.orders.config.pools)
                if settings.algorithm in (None, pool.algorithm)
            },
            switch_costs=dict(self.meter.switch_costs),
        )

    def status(self, sensors: Reading) -> DeviceStatus:
        now, meter, last = time.monotonic(), self.meter, self._last_order
        rate = meter.rate(now, last.algorithm if last else None)
        state, detail = self._state(rate, now)
        return DeviceStatus(
            id=self.info.id,
            index=self.info.index,
            name=self.info.name,
            state=state,
            detail=detail,
            pid=self._shift.pid if self._shift else None,
            algorithm=last.algorithm if last else None,
            pool=self._order.pool_name if self._order else None,
            rate=rate if state == "mining" else 0.0,
            efforts=dict(meter.efforts),
            shares=meter.tally.shares(),
            hardware_errors=meter.hardware_errors,
            restarts=meter.restarts,
            sensors=sensors,
            pause=self._pause if state == "paused" else None,
        )
