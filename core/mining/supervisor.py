"""Joins the pools, the cards and the checker on one event loop. This process never loads a driver."""

import asyncio
import contextlib
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence

import structlog

from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.registry import installed_plugins
from hashrig.config import Config, PoolConfig, select_devices
from hashrig.config.selection import absent_entries
from hashrig.devices.discovery import survey
from hashrig.devices.info import INSTALL_ADVICE, DeviceList
from hashrig.errors import HashrigError
from hashrig.logs import EventLog
from hashrig.mining import inventory
from hashrig.mining.assignment import Assigner, Assignment, algorithm_of
from hashrig.mining.caches import Caches
from hashrig.mining.cards.card import WORKER, Card
from hashrig.mining.cards.clocks import ClockKeeper
from hashrig.mining.cards.heat import SensorPoller
from hashrig.mining.cards.meter import Meter
from hashrig.mining.cards.worker_handle import Services
from hashrig.mining.children import start_logged
from hashrig.mining.messages import AlgorithmSpec, Hash
from hashrig.mining.shares.checker import Checker, CheckFailed
from hashrig.mining.shares.ledger import ShareLedger, ShareRecord
from hashrig.mining.shares.pipeline import SharePipeline
from hashrig.mining.snapshot import PoolStatus, Snapshot
from hashrig.mining.space import SpanAllocator
from hashrig.pools.failover import Failover
from hashrig.pools.protocol.job import Outcome
from hashrig.process.child import Child
from hashrig.tasks import Background, cancel, is_set_within, race
from hashrig.text import printable

log = structlog.get_logger()

_TICK = 0.5
_TIME_FOR_LAST_SHARES = 0.5
_WARM_UPS_KEPT = 256
_STARTING = object()
"""Stands in for the devices until they are known, so that a pool is connected meanwhile."""


class Supervisor:
    """`await run()` mines until `stop()`. Every method must be called on the same event loop."""

    def __init__(
        self,
        config: Config,
        event_log: EventLog | None = None,
        find_devices: Callable[[], Awaitable[DeviceList]] = survey.find_devices,
    ) -> None:
        self.config = config
        self._event_log, self._find_devices = event_log or EventLog(), find_devices
        self._started = time.monotonic()
        self._failover = Failover(_pools_of(config), installed_plugins(), self._assign)
        self._caches, self._ledger = Caches(), ShareLedger(self._uptime)
        self._checker = Checker(self._caches, config.mining.worker_timeout)
        self._shares = SharePipeline(self._checker, self._failover.submit, self._ledger)
        self._services = Services(SpanAllocator(), self._caches, self._checker, self._shares, self._assign)
        self._label_pools()
        self._found: DeviceList | None = None
        self._inventory: inventory.Inventory | None = None
        self._cards: dict[str, Card] = {}
        self._meters: dict[str, Meter] = defaultdict(Meter)
        """They outlast their cards, so that no count starts again when a reload brings a card back."""
        self._spare: Child | None = None
        self._sensors = SensorPoller([])
        self._warm: deque[tuple[AlgorithmSpec, int]] = deque(maxlen=_WARM_UPS_KEPT)
        self._background = Background()
        self._snapshot: Snapshot | None = None
        self._tick_listeners: list[Callable[[Snapshot], object]] = []
        self._stop = asyncio.Event()

    async def run(self) -> None:
        """Raises HashrigError if there is nothing to mine on. No child process is left either way."""
        async with self._failover:
            self._failover.want(_STARTING, range(len(self.config.pools)))
            checking = asyncio.create_task(self._checker.run())
            try:
                await race(self._start_cards(), self._keep_ticking(), asyncio.shield(checking))
            finally:
                self._stop.set()
                self._snapshot = None
                self._sensors.close()
                spare = [self._spare.end()] if self._spare else []
                await asyncio.gather(*spare, *(card.stop() for card in self._cards.values()))
                await self._shares.under_way.close(_TIME_FOR_LAST_SHARES)
                keepers = [keeper.task for keeper in self._services.clocks.values()]
                await asyncio.gather(cancel([checking, *keepers, *self._background]), self._caches.close())

    def stop(self) -> None:
        self._stop.set()

    def pause(self, device: str | None = None) -> None:
        """Pause one device, by id, or all of them. Workers and datasets stay loaded."""
        for card in self._named(device):
            card.state.set_pause("operator", True)
            card.log.info("paused")
        self._apply_command()

    def resume(self, device: str | None = None) -> None:
        """Undo `pause`, and give a parked device another try. One that is too hot stays paused."""
        for card in self._named(device):
            card.state.set_pause("operator", False)
            card.state.forget_failures()
            card.log.info("resumed")
        self._apply_command()

    def prefer(self, device: str, pools: Sequence[PoolConfig] | None) -> None:
        """Have a device try these pools first. With none it idles, and None restores the config's order."""
        (card,), preferred = self._named(device), None if pools is None else tuple(pools)
        if card.state.preferred != preferred:
            card.state.prefer(preferred)
            self._apply_command()

    def reload(self, config: Config) -> None:
        """Change only what differs. After a HashrigError the running config is still in place."""
        if self._found:
            _refuse_new_mistakes(config, self.config, self._found)
        self._failover.update(_pools_of(config))
        self._label_pools()
        changed = [key for key in Config.model_fields if getattr(config, key) != getattr(self.config, key)]
        self.config = config
        self._checker.timeout = config.mining.worker_timeout
        log.info("config reloaded", changed=changed)
        if self._found and not self._stop.is_set():
            self._use_devices(self._found)
        self._apply_command()

    def on_share(self, listener: Callable[[ShareRecord, Outcome], None]) -> None:
        self._ledger.listeners.append(listener)

    def on_tick(self, listener: Callable[[Snapshot], object]) -> None:
        """`listener` gets each tick's snapshot, twice a second."""
        self._tick_listeners.append(listener)

    def snapshot(self) -> Snapshot:
        """The last tick's snapshot, or a new one if a command has changed the rig since."""
        if self._snapshot:
            return self._snapshot
        ledger, faults = self._ledger, self._pool_faults()
        cards = sorted(self._cards.values(), key=lambda card: card.info.index)
        return Snapshot(
            rig=self.config.rig,
            uptime=self._uptime(),
            devices=tuple(card.status(self._sensors.reading(card.info.pci), faults) for card in cards),
            pools=tuple(
                PoolStatus(
                    name=(name := ledger.labels[client.origin]),
                    algorithm=pool.algorithm,
                    state=client.state,
                    reason=client.reason,
                    difficulty=client.job.difficulty if client.job else None,
                    latency=ledger.pools[name].latency,
                    shares=ledger.pools[name].shares(),
                    jobs=client.jobs,
                )
                for pool, client in zip(self.config.pools, self._failover.clients, strict=True)
            ),
            shares=ledger.total.shares(),
            checker_restarts=self._checker.restarts,
            events=self._event_log.recent(),
            hardware_errors=sum(meter.hardware_errors for meter in self._meters.values()),
            worker_restarts=sum(meter.restarts for meter in self._meters.values()),
            recent_outcomes=tuple(ledger.recent),
            inventory=self._inventory,
        )

    def _uptime(self) -> float:
        return time.monotonic() - self._started

    def _apply_command(self) -> None:
        self._snapshot = None
        self._follow_schedule()
        self._assign()

    def _follow_schedule(self) -> None:
        resting = not self.config.mines_at(time.localtime())
        for card in self._cards.values():
            if resting != ("schedule" in card.state.pauses):
                card.state.set_pause("schedule", resting)
                card.log.info("outside the schedule; pausing" if resting else "within the schedule again")

    def _label_pools(self) -> None:
        self._ledger.label({client.origin: client.name for client in self._failover.clients})

    async def _start_cards(self) -> None:
        """Find the devices, set them to work, and wait for `stop`."""
        self._spare = await start_logged(WORKER)
        found = await self._find_devices()
        for problem in found.problems:
            log.warning(problem)
        if found.devices and all(device.kind == "cpu" for device in found.devices):
            log.warning("no GPU was found, so the CPU mines; that is good for a trial, and earns nothing")
        _require_something_to_do(self.config, found)
        self._adopt(found)
        while not await is_set_within(self._stop, inventory.LOOK_AGAIN_SECONDS):
            if self._inventory and self._inventory.missing:
                with contextlib.suppress(OSError):
                    again = await self._find_devices()
                    if {device.id for device in again.devices} > self._services.clocks.keys():
                        self._adopt(again)

    def _adopt(self, found: DeviceList) -> None:
        self._found, clocks = found, self._services.clocks
        clocks |= {device.id: ClockKeeper(device) for device in found.devices if device.id not in clocks}
        self._sensors.close()
        self._sensors = SensorPoller([device.pci for device in found.devices if device.pci])
        self._use_devices(found)
        self._failover.forget(_STARTING)
        self._apply_command()

    async def _keep_ticking(self) -> None:
        while not await is_set_within(self._stop, _TICK):
            for card in self._cards.values():
                card.raise_bug()
                card.watch_heat(self._sensors.reading(card.info.pci), self.config.heat)
            self._apply_command()
            snapshot = self._snapshot = self.snapshot()
            if not self.config.raises_alarms:
                _require_a_usable_card(snapshot)
            self._failover.report_rates(
                [sum(d.rate for d in snapshot.devices if d.pool == pool.name) for pool in snapshot.pools]
            )
            for listener in self._tick_listeners:
                listener(snapshot)

    def _use_devices(self, found: DeviceList) -> None:
        self._inventory, selected = inventory.take_inventory(self.config, found)
        if self._inventory.missing:
            log.error("cards are missing", reason=self._inventory.missing)
        for entry in absent_entries(self.config, found.devices):
            if entry.enabled is False:
                log.warning("a device that the config disables is not there", select=entry.select)
        for gone in self._cards.keys() - {device.id for device, _ in selected}:
            log.info("device no longer used", device=gone)
            self._background.start(self._cards.pop(gone).stop())
        for device, settings in selected:
            assigner = Assigner(self.config, settings)
            if card := self._cards.get(device.id):
                card.info, card.state.assigner = device, assigner
                card.state.forget_failures()
            else:
                log.info("using device", device=device.id, name=device.name, platform=device.platform)
                spare, self._spare = self._spare, None
                self._cards[device.id] = Card(
                    device, assigner, self._meters[device.id], self._services, spare
                )
        self._services.cards = len(selected)

    def _assign(self) -> None:
        """Give each card the job of the best pool that it may mine."""
        if self._stop.is_set():
            return
        self._warm_up_checker(_STARTING)
        # A failed pool is tried again and again, or profit switching would never learn of its recovery.
        choosing = any(card.state.preferred is not None for card in self._cards.values())
        self._failover.kept = set(self._pool_faults()) if choosing else set()
        for key, card in self._cards.items():
            self._failover.want(key, card.state.rank_pools(time.monotonic()))
            pool, job = self._failover.current(key), self._failover.job(key)
            best = None if pool is None or job is None else card.state.assigner.make(pool, job)
            card.assign(best, self._from_old_pool(card, pool))
            self._warm_up_checker(key)

    def _from_old_pool(self, card: Card, next_pool: int | None) -> Assignment | None:
        """The newest job of the pool that the card is leaving, if that pool is still sound."""
        old = card.state.assignment
        for index in card.state.pools or ():
            client = self._failover.clients[index]
            if (
                index != next_pool
                and old
                and client.origin == old.job.origin
                and client.job
                and client.trusted
            ):
                self._failover.kept.add(index)
                return card.state.assigner.make(index, client.job)
        return None

    def _pool_faults(self) -> dict[int, str]:
        return {
            client.index: f"down: {client.reason}" if client.state == "down" else "only just back"
            for client in self._failover.clients
            if client.state in ("down", "ready") and not client.trusted
        }

    def _warm_up_checker(self, key: object) -> None:
        """Have the checker compile, and read its cache, while the worker loads."""
        pool, job = self._failover.current(key), self._failover.job(key)
        if (
            pool is not None
            and job
            and (spec := algorithm_of(self.config, pool), job.epoch) not in self._warm
        ):
            self._warm.append((spec, job.epoch))
            self._background.start(self._try_hash(Hash(spec, job.work(0), 0)))

    async def _try_hash(self, question: Hash) -> None:
        with contextlib.suppress(CheckFailed):
            await self._checker.hash(question)

    def _named(self, device: str | None) -> list[Card]:
        if device is not None and device not in self._cards:
            raise HashrigError(f"no device '{printable(device)}' is mining")
        return [card for key, card in self._cards.items() if device in (None, key)]


def _require_something_to_do(config: Config, found: DeviceList) -> None:
    """A rig with no card to mine on stays up if it can tell someone that its cards are missing."""
    counted, selected = inventory.take_inventory(config, found)
    if selected or (counted.missing and (config.raises_alarms or (config.api and found.devices))):
        return
    if not found.devices:
        raise HashrigError(f"no OpenCL device was found; {'; '.join([*found.problems, INSTALL_ADVICE])}")
    select_devices(config, found.devices)


def _refuse_new_mistakes(new: Config, old: Config, found: DeviceList) -> None:
    """A card that was missing already does not stop a reload. A new selector that matches nothing does."""
    before, after = ({entry.select for entry in absent_entries(each, found.devices)} for each in (old, new))
    if not after or after - before:
        select_devices(new, found.devices)


def _require_a_usable_card(snapshot: Snapshot) -> None:
    """A rig that has mined waits for its cards to recover. One that never could is set up wrongly."""
    cards = snapshot.devices
    if cards and not snapshot.shares.found and all(c.state == "parked" and not c.efforts for c in cards):
        raise HashrigError("\n".join(["no device can mine", *(f"{c.id}: {c.detail}" for c in cards)]))


def _pools_of(config: Config) -> list[tuple[PoolConfig, Algorithm]]:
    return [(pool, algorithm_of(config, index).load()) for index, pool in enumerate(config.pools)]
