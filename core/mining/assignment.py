"""Decides which pool each device mines."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from hashrig.config import Config, DeviceSettings, PoolConfig
from hashrig.mining.messages import AlgorithmSpec, Loadout
from hashrig.mining.space import VERSION_BLOCK
from hashrig.pools.job import Job

FIRST_BAR, LONGEST_BAR = 300.0, 6 * 3600.0


@dataclass(frozen=True)
class Order:
    """A job, and how one device is to mine it."""

    job: Job
    pool: int
    pool_name: str
    loadout: Loadout
    batch_time: float
    timeout: float

    @property
    def algorithm(self) -> str:
        return self.loadout.algorithm.name


@dataclass(frozen=True)
class _Bar:
    reason: str
    seconds: float
    until: float


class Bars:
    """The pools (by index) and algorithms (by name) that a device has failed at, and leaves for now."""

    def __init__(self) -> None:
        self._bars: dict[int | str, _Bar] = {}

    def add(self, subject: int | str, reason: str, now: float) -> float:
        """Returns the seconds until the next try, which double each time."""
        last = self._bars.get(subject)
        seconds = min(2 * last.seconds, LONGEST_BAR) if last and now < last.until + LONGEST_BAR else FIRST_BAR
        self._bars[subject] = _Bar(reason, seconds, now + seconds)
        return seconds

    def in_force(self, now: float) -> dict[int | str, str]:
        return {subject: bar.reason for subject, bar in self._bars.items() if now < bar.until}

    def clear(self) -> None:
        self._bars.clear()


def candidates(config: Config, settings: DeviceSettings, bars: Bars, now: float) -> list[int]:
    """The pools that a device may mine, best first. It mines the first of them that works."""
    barred = bars.in_force(now)
    return [
        index
        for index, pool in enumerate(config.pools)
        if settings.algorithm in (None, pool.algorithm) and not barred.keys() & {index, pool.algorithm}
    ]


def in_preferred_order(config: Config, pools: list[int], preferred: Sequence[PoolConfig] | None) -> list[int]:
    def place(index: int) -> int:
        pool = config.pools[index]
        return preferred.index(pool) if preferred and pool in preferred else len(config.pools)

    return sorted(pools, key=place)


def algorithm_of(config: Config, pool: int) -> AlgorithmSpec:
    name = config.pools[pool].algorithm
    return AlgorithmSpec.of(name, config.algorithms.get(name))


class Orders:
    """Makes the orders of one device under one config."""

    def __init__(self, config: Config, settings: DeviceSettings) -> None:
        self.config, self.settings = config, settings
        self._loadouts: dict[tuple[int, bool], Loadout] = {}
        self._last: dict[int, Order] = {}

    def make(self, pool: int, job: Job) -> Order:
        """The very same order for as long as the job is the same."""
        if (last := self._last.get(pool)) and last.job is job:
            return last
        key = pool, job.versions >= VERSION_BLOCK
        if key not in self._loadouts:
            self._loadouts[key] = self._loadout(*key)
        name, timeout = self.config.pools[pool].name, self.config.mining.worker_timeout
        self._last[pool] = Order(job, pool, name, self._loadouts[key], self.settings.batch_time, timeout)
        return self._last[pool]

    def _loadout(self, pool: int, enough_versions: bool) -> Loadout:
        spec = algorithm_of(self.config, pool)
        choices, changed_at = self.settings.for_algorithm(spec.name), 0.0
        with contextlib.suppress(OSError):
            changed_at = choices.kernel.stat().st_mtime if choices.kernel else 0.0
        return Loadout(spec, choices, enough_versions and spec.load().format.version_rolling, changed_at)
