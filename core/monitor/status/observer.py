"""Watches a running rig, and describes it as a `Status`."""

import hashlib
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from hashrig import __version__
from hashrig.algorithm.registry import unit_of
from hashrig.config import Config
from hashrig.logs import Event
from hashrig.mining import snapshot as engine
from hashrig.mining.shares.ledger import ShareRecord
from hashrig.mining.supervisor import Supervisor
from hashrig.monitor.status import model as status
from hashrig.monitor.status.choice import explain
from hashrig.monitor.status.health import is_stalled, judge, of_hardware, problem
from hashrig.monitor.status.incidents import Incidents
from hashrig.monitor.status.income import Income, describe_income
from hashrig.monitor.status.timeline import Timeline
from hashrig.pools.protocol.job import Outcome
from hashrig.profit.switcher import ProfitSwitcher
from hashrig.redaction import Secrets
from hashrig.text import printable

_EVENTS_SERVED = 50
SILENT_AFTER = 5.0
"""Seconds for which shares may wait before their pool counts as silent."""


@dataclass(frozen=True)
class Report:
    """What every format is rendered from. Text is taken from `status` alone, since only that is cleaned."""

    status: status.Status
    snapshot: engine.Snapshot
    rates_by_minutes: dict[int, float]


class Observer:
    def __init__(self, supervisor: Supervisor, switcher: ProfitSwitcher) -> None:
        self._supervisor, self._switcher = supervisor, switcher
        self._incidents, self._timeline, self._secrets = Incidents(), Timeline(), Secrets()
        self._clean = self._secrets.clean
        self._reloads = -1
        self.reloaded(None)

    def reloaded(self, error: str | None) -> None:
        self._reload_error = error
        if error is None:
            self._secrets.learn(self._supervisor.config)
            self._digest, self._loaded_at = _digest(self._supervisor.config), time.time()
            self._reloads += 1
            self._accepted_before = self._supervisor.snapshot().shares.accepted

    def settle(self, share: ShareRecord, outcome: Outcome) -> None:
        if outcome.kind == "accepted":
            self._timeline.accept(share.algorithm, share.hashes)

    def sample(self, snapshot: engine.Snapshot) -> None:
        for device in snapshot.devices:
            self._incidents.watch(device, snapshot.uptime)
        for pool, entry in zip(snapshot.pools, self._supervisor.config.pools, strict=True):
            self._incidents.watch_pool(pool, entry, snapshot.uptime)
        self._timeline.sample(snapshot.devices, snapshot.uptime, self._switcher.accounts)

    def history(self) -> status.History:
        started, profit = time.time() - self._supervisor.snapshot().uptime, self._supervisor.config.profit
        return self._timeline.history(started, profit.currency if profit else None)

    def income(self) -> Income:
        return describe_income(self._switcher, self._supervisor.config.profit, self._clean)

    def clean(self, text: str) -> str:
        return self._clean(text.replace("\n", "; "), 2000)

    def report(self, closed_ports: Sequence[str] = ()) -> Report:
        snapshot = self._supervisor.snapshot()
        devices = [self._device(device, snapshot) for device in snapshot.devices]
        mining = [d for d in devices if d.state == "mining" and not self._is_stalled(d, snapshot)]
        pools = [
            self._pool(index, pool, mining, snapshot.uptime) for index, pool in enumerate(snapshot.pools)
        ]
        config = status.RunningConfig(
            digest=self._digest,
            loaded_at=self._loaded_at,
            reloads=self._reloads,
            notifies=bool((alerts := self._supervisor.config.alerts) and alerts.notify),
            accepted=snapshot.shares.accepted - self._accepted_before,
            error=self._reload_error and self.clean(self._reload_error),
        )
        others = [problem("api_port", self._clean(text)) for text in closed_ports]
        others += of_hardware(snapshot, self._clean)
        for feed, reason in self._switcher.feed_problems.items():
            others.append(problem("feed_failed", self._clean(f"The feed {feed} fails: {reason}")))
        if config.error:
            others.append(problem("reload_failed", f"The config was not reloaded: {config.error}"))
        api, outcomes = self._supervisor.config.api, snapshot.recent_outcomes
        described = status.Status(
            rig=printable(snapshot.rig),
            version=__version__,
            pid=os.getpid(),
            time=time.time(),
            uptime=snapshot.uptime,
            paused=bool(devices) and all(device.choice.rule == "paused" for device in devices),
            controls=bool(api and api.token),
            config=config,
            health=judge(devices, pools, self._incidents, outcomes, snapshot.uptime, self._clean, others),
            totals=self._totals(snapshot, devices, mining),
            devices=devices,
            pools=pools,
            events=[self._event(event) for event in snapshot.events[-_EVENTS_SERVED:]],
        )
        rates = {minutes: self._timeline.average(60 * minutes) for minutes in (1, 5, 15)}
        return Report(described, snapshot, rates)

    def _is_stalled(self, device: status.Device, snapshot: engine.Snapshot) -> bool:
        return is_stalled(device, self._incidents.cards[device.id], snapshot.uptime)

    def _device(self, device: engine.DeviceStatus, snapshot: engine.Snapshot) -> status.Device:
        profit = self._supervisor.config.profit
        evaluation, currency = self._switcher.evaluations.get(device.id), profit.currency if profit else None
        choice = explain(device, snapshot.pools, evaluation, profit, self._clean)
        chosen = next((candidate for candidate in choice.candidates if candidate.chosen), None)
        earnings = None
        if currency and chosen and chosen.revenue is not None and device.state == "mining":
            cost = chosen.power_cost or 0.0
            earnings = status.Earnings(
                currency=currency, revenue=chosen.revenue, power_cost=cost, net=chosen.revenue - cost
            )
        return status.Device(
            id=device.id,
            index=device.index,
            name=printable(device.name),
            pci=device.options.device.pci,
            state=device.state,
            detail=self._clean(device.detail),
            algorithm=device.algorithm,
            pool=device.pool,
            rate=device.rate,
            unit=device.unit,
            average_rate=device.effort.rate,
            share_rate=device.effort.share_rate,
            hashes=sum(effort.hashes for effort in device.efforts.values()),
            shares=self._shares(device.shares),
            last_accepted=device.shares.last_accepted,
            hardware_errors=device.hardware_errors,
            restarts=device.restarts,
            sensors=status.Sensors(**asdict(device.sensors)),
            clocks=dict(device.clocks),
            earnings=earnings,
            choice=choice,
        )

    def _pool(
        self, index: int, pool: engine.PoolStatus, mining: list[status.Device], uptime: float
    ) -> status.Pool:
        def unix_time(moment: float | None) -> float | None:
            return None if moment is None else time.time() - (uptime - moment)

        entry, known = self._supervisor.config.pools[index], self._incidents.pools[pool.name]
        silent = known.waiting_since is not None and uptime - known.waiting_since >= SILENT_AFTER
        return status.Pool(
            name=pool.name,
            url=f"{entry.address.scheme}://{entry.address.endpoint}",
            # What a node calls its user is half of a credential.
            user="" if entry.address.http else self._clean(entry.login),
            algorithm=pool.algorithm,
            solo=bool(entry.payout_address),
            state=pool.state,
            reason=self._clean(pool.reason, 800),
            devices=sum(device.pool == pool.name for device in mining),
            difficulty=pool.difficulty,
            latency=pool.latency,
            jobs=pool.jobs,
            known_state=known.state,
            known_reason=self._clean(known.reason, 800),
            known_since=unix_time(known.since),
            last_heard=unix_time(known.heard_at),
            silent_since=unix_time(known.waiting_since) if silent else None,
            shares=self._shares(pool.shares),
            last_accepted=pool.shares.last_accepted,
        )

    def _totals(
        self, snapshot: engine.Snapshot, devices: list[status.Device], mining: list[status.Device]
    ) -> status.Totals:
        watts = [device.sensors.watts for device in devices if device.sensors.watts is not None]
        return status.Totals(
            algorithms=_by_algorithm(devices),
            devices=len(devices),
            gpus=snapshot.inventory.gpus if snapshot.inventory else None,
            mining=len(mining),
            idle=sum(device.pause == "loss" for device in snapshot.devices),
            unpriced=sum(not device.earnings for device in mining) if self._supervisor.config.profit else 0,
            shares=self._shares(snapshot.shares),
            last_accepted=snapshot.shares.last_accepted,
            hardware_errors=snapshot.hardware_errors,
            restarts=snapshot.worker_restarts + snapshot.checker_restarts,
            pool_switches=self._incidents.pool_switches,
            watts=sum(watts) if watts else None,
            temperature=_highest(devices, "temperature"),
            memory_temperature=_highest(devices, "memory_temperature"),
            junction_temperature=_highest(devices, "junction_temperature"),
            earnings=_summed([device.earnings for device in mining if device.earnings]),
        )

    def _shares(self, shares: engine.Shares) -> status.Shares:
        reasons = [
            status.Reason(outcome=outcome, reason=self._clean(reason), count=count)
            for (outcome, reason), count in sorted(shares.reasons.items(), key=lambda item: -item[1])
        ]
        return status.Shares(
            accepted=shares.accepted,
            rejected=shares.rejected,
            dropped=shares.dropped,
            pending=shares.pending,
            reasons=reasons,
        )

    def _event(self, event: Event) -> status.Event:
        """A traceback is for the log alone."""
        fields = {
            name: self._clean(_in_words(value))
            for name, value in event.fields.items()
            if name != "exception" and value is not None
        }
        return status.Event(time=event.time, level=event.level, text=self._clean(event.text), fields=fields)


def _in_words(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {_in_words(item)}" for key, item in value.items())
    return "; ".join(map(_in_words, value)) if isinstance(value, list | tuple) else str(value)


def _highest(devices: list[status.Device], sensor: str) -> float | None:
    readings: list[float | None] = [getattr(device.sensors, sensor) for device in devices]
    return max((value for value in readings if value is not None), default=None)


def _by_algorithm(devices: list[status.Device]) -> list[status.AlgorithmTotal]:
    totals = []
    for algorithm in sorted({device.algorithm for device in devices if device.algorithm}):
        own = [device for device in devices if device.algorithm == algorithm]
        share_rate = sum(device.share_rate for device in own if device.state == "mining")
        rate = sum(device.rate for device in own)
        totals.append(
            status.AlgorithmTotal(
                algorithm=algorithm,
                devices=len(own),
                rate=rate,
                share_rate=share_rate,
                unit=unit_of(algorithm),
            )
        )
    return totals


def _summed(parts: list[status.Earnings]) -> status.Earnings | None:
    if not parts:
        return None
    revenue, cost = sum(part.revenue for part in parts), sum(part.power_cost for part in parts)
    return status.Earnings(currency=parts[0].currency, revenue=revenue, power_cost=cost, net=revenue - cost)


def _digest(config: Config) -> str:
    """Secrets are masked in what is hashed, so the digest is no help in guessing one."""
    return hashlib.sha256(repr(config.model_dump()).encode(errors="replace")).hexdigest()[:12]
