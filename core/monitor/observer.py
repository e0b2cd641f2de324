"""Watches a running rig, and describes it as a `Status`."""

import hashlib
import os
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from hashrig import __version__
from hashrig.algorithm.work import expected_hashes
from hashrig.config import Config
from hashrig.logs import Event
from hashrig.mining import snapshot as engine
from hashrig.mining.assignment import Order
from hashrig.mining.supervisor import Supervisor
from hashrig.monitor import status
from hashrig.monitor.books import Books
from hashrig.monitor.choice import explain
from hashrig.monitor.health import judge, problem
from hashrig.monitor.history import Timeline
from hashrig.monitor.secrets import Secrets
from hashrig.pools.job import Outcome
from hashrig.profit.pilot import Pilot
from hashrig.text import printable

_EVENTS_SERVED = 50


@dataclass(frozen=True)
class Report:
    """What every format is rendered from. Text is taken from `status` alone, since only that is cleaned."""

    status: status.Status
    snapshot: engine.Snapshot
    books: Books
    rates_by_minutes: dict[int, float]


class Observer:
    def __init__(self, supervisor: Supervisor, pilot: Pilot) -> None:
        self._supervisor, self._pilot = supervisor, pilot
        self._books, self._timeline, self._secrets = Books(), Timeline(), Secrets()
        self._clean = self._secrets.clean
        self._started = time.monotonic()
        self._reloads = -1
        self.reloaded(None)

    @property
    def _now(self) -> float:
        return time.monotonic() - self._started

    def reloaded(self, error: str | None) -> None:
        self._reload_error = error
        if error is None:
            self._secrets.learn(self._supervisor.config)
            self._digest, self._loaded_at, self._reloads = "", time.time(), self._reloads + 1
            self._accepted_before = self._books.total.counts["accepted", "none"]

    def settle(self, device: str, order: Order, outcome: Outcome) -> None:
        self._books.settle(device, self._supervisor.pool_of(order), order.job.difficulty, outcome, self._now)
        if outcome.kind == "accepted":
            self._timeline.accept(order.algorithm, float(expected_hashes(order.job.target)))

    def sample(self) -> None:
        devices = self._supervisor.snapshot().devices
        for device in devices:
            self._books.watch(device, self._now)
        self._timeline.sample(devices, self._now)

    def history(self) -> status.History:
        return self._timeline.history(time.time() - self._now)

    def running_config(self) -> status.RunningConfig:
        self._digest = self._digest or _digest(self._supervisor.config)
        return status.RunningConfig(
            digest=self._digest,
            loaded_at=self._loaded_at,
            reloads=self._reloads,
            accepted=self._books.total.counts["accepted", "none"] - self._accepted_before,
            error=self._reload_error and self.clean(self._reload_error),
        )

    def clean(self, text: str) -> str:
        return self._clean(text.replace("\n", "; "), 2000)

    def report(self, closed_ports: Sequence[str] = ()) -> Report:
        snapshot, standings = self._supervisor.snapshot(), self._supervisor.standings()
        devices = [self._device(device, standings[device.id], snapshot) for device in snapshot.devices]
        pools = [self._pool(index, pool, devices) for index, pool in enumerate(snapshot.pools)]
        config, api = self.running_config(), self._supervisor.config.api
        others = [problem("api_port", self._clean(text)) for text in closed_ports]
        for feed, reason in self._pilot.feed_problems.items():
            others.append(problem("feed_failed", self._clean(f"The feed {feed} fails: {reason}")))
        if config.error:
            others.append(problem("reload_failed", f"The config was not reloaded: {config.error}"))
        described = status.Status(
            rig=printable(snapshot.rig),
            version=__version__,
            pid=os.getpid(),
            time=time.time(),
            uptime=snapshot.uptime,
            paused=bool(devices) and all(device.choice.rule == "paused" for device in devices),
            controls=bool(api and api.token),
            config=config,
            health=judge(devices, pools, self._books, self._now, self._clean, others),
            totals=self._totals(snapshot, devices),
            devices=devices,
            pools=pools,
            events=[self._event(event) for event in snapshot.events[-_EVENTS_SERVED:]],
        )
        rates = {minutes: self._timeline.average(60 * minutes) for minutes in (1, 5, 15)}
        return Report(described, snapshot, self._books, rates)

    def _device(
        self, device: engine.DeviceStatus, standing: engine.Standing, snapshot: engine.Snapshot
    ) -> status.Device:
        profit = self._supervisor.config.profit
        verdict, currency = self._pilot.verdicts.get(device.id), profit.currency if profit else None
        choice = explain(device, standing, snapshot.pools, verdict, currency, self._clean)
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
            pci=standing.device.pci,
            state=device.state,
            detail=self._clean(device.detail),
            algorithm=device.algorithm,
            pool=device.pool,
            rate=device.rate,
            average_rate=device.effort.rate,
            share_rate=device.effort.share_rate,
            hashes=sum(effort.hashes for effort in device.efforts.values()),
            shares=self._shares(device.shares),
            last_accepted=self._books.devices[device.id].last_accepted,
            hardware_errors=device.hardware_errors,
            restarts=device.restarts,
            sensors=status.Sensors(**asdict(device.sensors)),
            earnings=earnings,
            choice=choice,
        )

    def _pool(self, index: int, pool: engine.PoolStatus, devices: list[status.Device]) -> status.Pool:
        entry = self._supervisor.config.pools[index]
        return status.Pool(
            name=pool.name,
            url=f"{entry.address.scheme}://{entry.address.endpoint}",
            # What a node calls its user is half of a credential.
            user="" if entry.address.http else self._clean(entry.user),
            algorithm=pool.algorithm,
            solo=bool(entry.payout_address),
            state=pool.state,
            reason=self._clean(pool.reason, 800),
            devices=sum(device.pool == pool.name and device.state == "mining" for device in devices),
            difficulty=pool.difficulty,
            latency=pool.latency,
            jobs=pool.jobs,
            shares=self._shares(pool.shares),
            last_accepted=self._books.pools[pool.name].last_accepted,
        )

    def _totals(self, snapshot: engine.Snapshot, devices: list[status.Device]) -> status.Totals:
        watts = [device.sensors.watts for device in devices if device.sensors.watts is not None]
        heat = [device.sensors.temperature for device in devices if device.sensors.temperature is not None]
        return status.Totals(
            algorithms=_by_algorithm(devices),
            devices=len(devices),
            mining=sum(device.state == "mining" for device in devices),
            shares=self._shares(snapshot.shares),
            last_accepted=self._books.total.last_accepted,
            hardware_errors=snapshot.hardware_errors,
            restarts=snapshot.worker_restarts + snapshot.checker_restarts,
            pool_switches=self._books.pool_switches,
            watts=sum(watts) if watts else None,
            temperature=max(heat, default=None),
            earnings=_summed([device.earnings for device in devices if device.earnings]),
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
            name: self._clean("; ".join(map(str, value)) if isinstance(value, list) else str(value))
            for name, value in event.fields.items()
            if name != "exception" and value is not None
        }
        return status.Event(time=event.time, level=event.level, text=self._clean(event.text), fields=fields)


def _by_algorithm(devices: list[status.Device]) -> list[status.AlgorithmTotal]:
    totals = []
    for algorithm in sorted({device.algorithm for device in devices if device.algorithm}):
        own = [device for device in devices if device.algorithm == algorithm]
        share_rate = sum(device.share_rate for device in own if device.state == "mining")
        rate = sum(device.rate for device in own)
        totals.append(
            status.AlgorithmTotal(algorithm=algorithm, devices=len(own), rate=rate, share_rate=share_rate)
        )
    return totals


def _summed(parts: list[status.Earnings]) -> status.Earnings | None:
    if not parts:
        return None
    revenue, cost = sum(part.revenue for part in parts), sum(part.power_cost for part in parts)
    return status.Earnings(currency=parts[0].currency, revenue=revenue, power_cost=cost, net=revenue - cost)


def _digest(config: Config) -> str:
    """Of the form that masks secrets, so that it is no help in guessing one."""
    return hashlib.sha256(repr(config.model_dump()).encode(errors="replace")).hexdigest()[:12]
