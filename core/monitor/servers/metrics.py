"""Renders Prometheus metrics. No label holds a pool's words, so the number of series is bounded."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.registry import Collector

from hashrig.mining.snapshot import DeviceStatus, HashTotals, State
from hashrig.monitor.status.health import LEVELS
from hashrig.monitor.status.model import Device, Pool
from hashrig.monitor.status.observer import Report
from hashrig.pools import Cause
from hashrig.pools.client import State as PoolState

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

HELP = {
    "build_info": "Always 1. The labels give hashrig's version and the running config's digest.",
    "uptime_seconds": "Time since hashrig started.",
    "healthy": "1 unless the rig has a critical problem.",
    "problems": "How many problems of each kind the rig has.",
    "gpus": "How many GPUs were found, without integrated ones.",
    "checker_restarts_total": "Times that the share checker was replaced.",
    "pool_switches_total": "Times that a card changed its pool.",
    "device_info": "Always 1. The labels give the card's index and name.",
    "device_state": "1 for the state that the card is in.",
    "hashes_per_second": "Hash rate over the last ten seconds.",
    "hashes_total": "Hashes computed.",
    "accepted_hashes_total": "Hashes that the accepted shares take on average.",
    "device_shares_total": "A card's shares, by outcome.",
    "hardware_errors_total": "Results that the host found wrong.",
    "worker_restarts_total": "Times that a card's worker was replaced.",
    "temperature_celsius": "The card's temperature.",
    "memory_temperature_celsius": "The temperature of the card's memory.",
    "junction_temperature_celsius": "The temperature of the hottest spot of the card's chip.",
    "power_watts": "The power that the card draws.",
    "fan_ratio": "The fan's speed, where 1 is full speed.",
    "clock_hertz": "The card's core and memory clocks.",
    "daily_revenue": "Estimated revenue for a day, after fees.",
    "daily_power_cost": "What the card's power costs for a day.",
    "daily_profit": "Estimated revenue less the cost of power, for a day.",
    "shares_total": "A pool's shares, by outcome and reason.",
    "pool_state": "1 for the state that the pool is in.",
    "pool_devices": "How many cards mine the pool.",
    "pool_latency_seconds": "Time that the last answer to a share took.",
    "pool_difficulty": "The share difficulty, in the pool's own unit.",
}
"""The names lack their prefix, `hashrig_`. One that ends in _total is a counter."""

CAUSES = [
    ("accepted", "none"),
    *(("rejected", cause) for cause in ("stale", "duplicate", "low_difficulty", "unauthorized", "other")),
    *(("dropped", cause) for cause in ("stale", "overload", "unanswered", "other")),
]
"""The labels of `shares_total`. A pool chooses its own words, so those never become a label."""
_Sample = tuple[str, float | None, dict[str, str]]


def render(report: Report) -> bytes:
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_Families(report))
    return generate_latest(registry)


class _Families(Collector):
    def __init__(self, report: Report) -> None:
        self._report = report

    def collect(self) -> list[Metric]:
        families: dict[str, Metric] = {}
        for name, value, labels in _of_rig(self._report):
            if value is None:
                continue
            if name not in families:
                stem = name.removesuffix("_total")
                families[name] = Metric(f"hashrig_{stem}", HELP[name], "gauge" if stem == name else "counter")
            families[name].add_sample(f"hashrig_{name}", {"rig": self._report.status.rig, **labels}, value)
        return list(families.values())


def _of_rig(report: Report) -> Iterator[_Sample]:
    status = report.status
    yield "build_info", 1, {"version": status.version, "config": status.config.digest}
    yield "uptime_seconds", status.uptime, {}
    yield "healthy", status.health.level != "critical", {}
    problems = Counter(problem.code for problem in status.health.problems)
    for code, level in LEVELS.items():
        yield "problems", problems[code], {"code": code, "level": level}
    yield "gpus", status.totals.gpus, {}
    yield "checker_restarts_total", report.snapshot.checker_restarts, {}
    yield "pool_switches_total", status.totals.pool_switches, {}
    for device, counts in zip(status.devices, report.snapshot.devices, strict=True):
        for name, value, labels in _of_device(device, counts):
            yield name, value, {"device": device.id, **labels}
    for pool, counted in zip(status.pools, report.snapshot.pools, strict=True):
        for name, value, labels in _of_pool(pool, counted.shares.causes):
            yield name, value, {"pool": pool.name, **labels}


def _of_device(device: Device, counts: DeviceStatus) -> Iterator[_Sample]:
    yield "device_info", 1, {"index": str(device.index), "name": device.name}
    for state in get_args(State):
        yield "device_state", state == device.state, {"state": state}
    efforts = {device.algorithm: HashTotals(), **counts.efforts} if device.algorithm else counts.efforts
    for algorithm, effort in efforts.items():
        yield "hashes_per_second", device.rate * (algorithm == device.algorithm), {"algorithm": algorithm}
        yield "hashes_total", effort.hashes, {"algorithm": algorithm}
        yield "accepted_hashes_total", effort.accepted_hashes, {"algorithm": algorithm}
    for outcome in ("accepted", "rejected", "dropped"):
        yield "device_shares_total", getattr(device.shares, outcome), {"outcome": outcome}
    yield "hardware_errors_total", device.hardware_errors, {}
    yield "worker_restarts_total", device.restarts, {}
    sensors = device.sensors
    yield "temperature_celsius", sensors.temperature, {}
    yield "memory_temperature_celsius", sensors.memory_temperature, {}
    yield "junction_temperature_celsius", sensors.junction_temperature, {}
    yield "power_watts", sensors.watts, {}
    yield "fan_ratio", sensors.fan_percent and sensors.fan_percent / 100, {}
    for clock, megahertz in (("core", sensors.core_mhz), ("memory", sensors.memory_mhz)):
        yield "clock_hertz", megahertz and megahertz * 1e6, {"clock": clock}
    if money := device.earnings:
        yield "daily_revenue", money.revenue, {"currency": money.currency}
        yield "daily_power_cost", money.power_cost, {"currency": money.currency}
        yield "daily_profit", money.net, {"currency": money.currency}


def share_labels(outcome: str, cause: str) -> tuple[str, str]:
    return outcome, cause if (outcome, cause) in CAUSES else "other"


def _of_pool(pool: Pool, causes: Mapping[tuple[str, Cause], int]) -> Iterator[_Sample]:
    counts: Counter[tuple[str, str]] = Counter()
    for key, count in causes.items():
        counts[share_labels(*key)] += count
    for state in get_args(PoolState):
        yield "pool_state", state == pool.state, {"state": state}
    yield "pool_devices", pool.devices, {"algorithm": pool.algorithm, "solo": str(pool.solo).lower()}
    yield "pool_latency_seconds", pool.latency, {}
    yield "pool_difficulty", pool.difficulty, {}
    for outcome, cause in CAUSES:
        yield "shares_total", counts[outcome, cause], {"outcome": outcome, "reason": cause}
