"""The one loop that joins pools, devices and the checker. It never loads a driver."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import replace
from typing import Any

import structlog

from hashrig.algorithm.record import Algorithm
from hashrig.config import Config, DeviceSettings, PoolConfig, select_devices
from hashrig.devices.info import INSTALL_ADVICE, DeviceInfo, Survey
from hashrig.errors import HashrigError
from hashrig.logs import Journal
from hashrig.mining import inventory
from hashrig.mining.assignment import Order, Orders, algorithm_of, candidates, in_preferred_order
from hashrig.mining.caches import Caches
from hashrig.mining.card import WORKER, Card
from hashrig.mining.checking import Checker, CheckFailed
from hashrig.mining.children import Child
from hashrig.mining.heat import Thermometers
from hashrig.mining.messages import AlgorithmSpec, Hash, installed_plugins
from hashrig.mining.shares import ShareDesk
from hashrig.mining.shift import Services
from hashrig.mining.snapshot import DeviceStatus, PoolStatus, Snapshot, Standing
from hashrig.mining.space import Ledger
from hashrig.mining.statistics import Meter
from hashrig.pools.failover import Failover
from hashrig.pools.job import Outcome
from hashrig.pools.tasks import cancel, race
from hashrig.text import printable

log = structlog.get_logger()

_TICK = 0.5
_TIME_FOR_LAST_SHARES = 0.5
_STARTING = object()
"""Stands in for the devices until they are known, so that a pool is connected meanwhile."""


class Supervisor:
    """`await run()` mines until `stop()`. Every method must be called on the same event loop."""

    def __init__(
        self,
        config: Config,
        journal: Journal | None = None,
        find_devices: Callable[[], Awaitable[Survey]] = inventory.find_devices,
    ) -> None:
        self.config = config
        self._journal, self._find_devices = journal or Journal(), find_devices
        self._failover = Failover(_pools_of(config), installed_plugins(), self._steer)
        caches = Caches()
        self._checker = Checker(caches, config.mining.worker_timeout)
        self._desk = ShareDesk(self._checker, self._failover.submit)
        self._label_pools()
        self._services = Services(Ledger(), caches, self._checker, self._desk)
        self._devices: tuple[DeviceInfo, ...] = ()
        self._cards: dict[str, Card] = {}
        self._meters: dict[str, Meter] = {}
        """They outlast their cards, so that no count starts again when a reload brings a card back."""
        self._spare: Child | None = None
        self._thermometers = Thermometers([])
        self._warm: set[tuple[AlgorithmSpec, int]] = set()
        self._chores: set[asyncio.Task[None]] = set()
        self._stop = asyncio.Event()
        self._started = time.monotonic()

    async def run(self) -> None:
        """Raises HashrigError if there is nothing to mine on. No child process is left either way."""
        async with self._failover:
            self._failover.want(_STARTING, range(len(self.config.pools)))
            checking = asyncio.create_task(self._checker.run())
            try:
                await race(self._stopped(), self._mine(), self._outcome_of(checking))
            finally:
                self._stop.set()
                self._thermometers.close()
                spare = [self._spare.end()] if self._spare else []
                await asyncio.gather(*spare, *(card.stop() for card in self._cards.values()))
                await self._desk.close(_TIME_FOR_LAST_SHARES)
                await asyncio.gather(cancel([checking, *self._chores]), self._services.caches.close())

    def stop(self) -> None:
        self._stop.set()

    def pause(self, device: str | None = None) -> None:
        """Pause one device, by id, or all of them. Workers and datasets stay loaded."""
        for card in self._named(device):
            card.held = True
            card.log.info("paused")
        self._steer()

    def resume(self, device: str | None = None) -> None:
        """Undo `pause`, and give a parked device another try. One that is too hot stays paused."""
        for card in self._named(device):
            card.held = False
            card.forgive()
            card.log.info("resumed")
        self._steer()

    def prefer(self, device: str, pools: Sequence[PoolConfig] | None) -> None:
        """Have a device try these pools first. With none it idles, and None restores the config's order."""
        (card,), preferred = self._named(device), None if pools is None else tuple(pools)
        if card.preferred != preferred:
            card.preferred = preferred
            self._steer()

    def on_share(self, listener: Callable[[str, Order, Outcome], None]) -> None:
        """`listener` is told the device, order and outcome of every share."""
        self._desk.listeners.append(listener)

    def pool_of(self, order: Order) -> str:
        """The name that the order's pool has in a snapshot."""
        return self._desk.label_of(order.job.origin)

    def standings(self) -> dict[str, Standing]:
        faults = self._pool_faults()
        return {key: card.standing(faults) for key, card in self._cards.items()}

    def reload(self, config: Config) -> None:
        """Change only what differs. After a HashrigError the running config is still in place."""
        selected = select_devices(config, self._devices)
        self._failover.update(_pools_of(config))
        self._label_pools()
        changed = [key for key in Config.model_fields if getattr(config, key) != getattr(self.config, key)]
        self.config = config
        self._checker.timeout = config.mining.worker_timeout
        log.info("config reloaded", changed=changed)
        if self._devices and not self._stop.is_set():
            self._deploy(selected)

    def snapshot(self) -> Snapshot:
        tallies, cards = self._desk.pools, sorted(self._cards.values(), key=lambda card: card.info.index)
        return Snapshot(
            rig=self.config.rig,
            uptime=time.monotonic() - self._started,
            devices=tuple(map(self._status_of, cards)),
            pools=tuple(
                PoolStatus(
                    name=(name := self._desk.label_of(client.origin)),
                    algorithm=pool.algorithm,
                    state=client.state,
                    reason=client.reason,
                    difficulty=client.job.difficulty if client.job else None,
                    latency=tallies[name].latency,
                    shares=tallies[name].shares(),
                    jobs=client.jobs,
                )
                for pool, client in zip(self.config.pools, self._failover.clients, strict=True)
            ),
            shares=self._desk.total.shares(),
            checker_restarts=self._checker.restarts,
            events=self._journal.recent(),
            hardware_errors=sum(meter.hardware_errors for meter in self._meters.values()),
            worker_restarts=sum(meter.restarts for meter in self._meters.values()),
        )

    def _status_of(self, card: Card) -> DeviceStatus:
        status = card.status(self._thermometers.reading(card.info.pci))
        return replace(status, pool=self.pool_of(card.order)) if card.order else status

    def _label_pools(self) -> None:
        self._desk.label({client.origin: client.name for client in self._failover.clients})

    async def _stopped(self) -> None:
        await self._stop.wait()

    async def _outcome_of(self, task: asyncio.Task[None]) -> None:
        await asyncio.shield(task)

    async def _mine(self) -> None:
        self._spare = await Child.start(WORKER)
        survey = await self._find_devices()
        for problem in survey.problems:
            log.warning(problem)
        if not survey.devices:
            raise HashrigError(f"no OpenCL device was found; {'; '.join([*survey.problems, INSTALL_ADVICE])}")
        if all(device.kind == "cpu" for device in survey.devices):
            log.warning("no GPU was found, so the CPU mines; that is good for a trial, and earns nothing")
        self._devices = survey.devices
        self._thermometers = Thermometers([device.pci for device in survey.devices if device.pci])
        self._deploy(select_devices(self.config, survey.devices))
        self._failover.forget(_STARTING)
        while True:
            await asyncio.sleep(_TICK)
            for card in self._cards.values():
                if card.crash:
                    raise card.crash
                self._watch_heat(card)
            self._steer()
            self._require_some_hope()

    def _deploy(self, selected: list[tuple[DeviceInfo, DeviceSettings]]) -> None:
        for gone in self._cards.keys() - {device.id for device, _ in selected}:
            log.info("device no longer used", device=gone)
            self._in_background(self._cards.pop(gone).stop())
        for device, settings in selected:
            orders = Orders(self.config, settings)
            if card := self._cards.get(device.id):
                card.orders = orders
                card.forgive()
            else:
                log.info("using device", device=device.id, name=device.name, platform=device.platform)
                card = self._cards[device.id] = Card(device, orders, self._services, self._steer, self._spare)
                card.meter = self._meters.setdefault(device.id, card.meter)
                self._spare = None
        self._services.devices = len(selected)
        self._steer()

    def _steer(self) -> None:
        """Give each card the job of the best pool that it may mine."""
        if self._stop.is_set():
            return
        now = time.monotonic()
        self._warm_up(_STARTING)
        # A failed pool is tried again and again, or its recovery would never be known to whoever chooses.
        choosing = any(card.preferred is not None for card in self._cards.values())
        self._failover.kept = set(self._pool_faults()) if choosing else set()
        for key, card in self._cards.items():
            pools = candidates(self.config, card.orders.settings, card.bars, now)
            pools = in_preferred_order(self.config, pools, card.preferred)
            self._failover.want(key, pools)
            pool, job = self._failover.current(key), self._failover.job(key)
            order = None if pool is None or job is None else card.orders.make(pool, job)
            card.steer(pools, order, self._meanwhile(card, pools, pool))
            self._warm_up(key)

    def _meanwhile(self, card: Card, pools: list[int], next_pool: int | None) -> Order | None:
        """The newest order of the pool that the card is leaving, if that pool is still sound."""
        for index in pools:
            client, old = self._failover.clients[index], card.order
            if (
                index != next_pool
                and old
                and client.origin == old.job.origin
                and client.job
                and client.trusted
            ):
                self._failover.kept.add(index)
                return card.orders.make(index, client.job)
        return None

    def _pool_faults(self) -> dict[int, str]:
        return {
            client.index: f"down: {client.reason}" if client.state == "down" else "only just back"
            for client in self._failover.clients
            if client.state in ("down", "ready") and not client.trusted
        }

    def _warm_up(self, key: object) -> None:
        """Have the checker compile, and read its cache, while the worker loads."""
        pool, job = self._failover.current(key), self._failover.job(key)
        if (
            pool is not None
            and job
            and (spec := algorithm_of(self.config, pool), job.epoch) not in self._warm
        ):
            self._warm.add((spec, job.epoch))
            self._in_background(self._try_hash(Hash(spec, job.work(0), 0)))

    async def _try_hash(self, question: Hash) -> None:
        with contextlib.suppress(CheckFailed):
            await self._checker.hash(question)

    def _in_background(self, chore: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)

    def _watch_heat(self, card: Card) -> None:
        temperature, was_hot = self._thermometers.reading(card.info.pci).temperature, card.thermostat.too_hot
        card.thermostat.update(temperature, self.config.heat, time.monotonic())
        if card.thermostat.too_hot and not was_hot:
            card.log.warning("too hot; pausing", temperature=temperature, limit=self.config.heat.pause_above)
        elif was_hot and not card.thermostat.too_hot:
            card.log.info("no longer too hot; resuming", temperature=temperature)

    def _require_some_hope(self) -> None:
        """A rig that has mined waits for its cards to recover. One that never could is set up wrongly."""
        if not self._desk.total.found and all(
            card.pools == [] and not card.meter.hashes for card in self._cards.values()
        ):
            reasons = [f"{device.id}: {device.detail}" for device in self.snapshot().devices]
            raise HashrigError("\n".join(["no device can mine", *reasons]))

    def _named(self, device: str | None) -> list[Card]:
        if device is not None and device not in self._cards:
            raise HashrigError(f"no device '{printable(device)}' is mining")
        return [card for key, card in self._cards.items() if device in (None, key)]


def _pools_of(config: Config) -> list[tuple[PoolConfig, Algorithm]]:
    return [(pool, algorithm_of(config, index).load()) for index, pool in enumerate(config.pools)]
