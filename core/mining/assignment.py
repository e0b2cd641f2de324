"""Joins a pool's job with one card's settings."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from hashrig.config import Config, DeviceSettings
from hashrig.mining.messages import AlgorithmSpec, KernelSpec
from hashrig.mining.space import VERSION_BLOCK
from hashrig.pools.protocol.job import Job


@dataclass(frozen=True)
class Assignment:
    """A job, and how one card is to mine it."""

    job: Job
    pool: int
    pool_name: str
    kernel: KernelSpec
    batch_time: float
    timeout: float

    @property
    def algorithm(self) -> str:
        return self.kernel.algorithm.name

    @property
    def needs(self) -> tuple[KernelSpec, int]:
        """The kernel and the epoch that a worker must have loaded."""
        return self.kernel, self.job.epoch


def algorithm_of(config: Config, pool: int) -> AlgorithmSpec:
    name = config.pools[pool].algorithm
    return AlgorithmSpec.of(name, config.algorithms.get(name))


class Assigner:
    """Makes the assignments of one card under one config."""

    def __init__(self, config: Config, settings: DeviceSettings) -> None:
        self.config, self.settings = config, settings
        algorithms = {pool.algorithm for pool in config.pools if settings.algorithm in (None, pool.algorithm)}
        self.clocks = {name: clocks for name in algorithms if (clocks := settings.clocks_for(name))}
        self._kernels: dict[tuple[int, bool], KernelSpec] = {}
        self._last: dict[int, Assignment] = {}
        # Reading the config has just found these files. Later, their disk may have stopped answering.
        self._kernel_times: dict[Path | None, float] = {}
        for file in filter(None, (entry.kernel for entry in settings.entries)):
            with contextlib.suppress(OSError):
                self._kernel_times[file] = file.stat().st_mtime

    def make(self, pool: int, job: Job) -> Assignment:
        """Returns the same object for as long as the job is the same."""
        if (last := self._last.get(pool)) and last.job is job:
            return last
        key = pool, job.versions >= VERSION_BLOCK
        if key not in self._kernels:
            self._kernels[key] = self._kernel(*key)
        name, timeout = self.config.pools[pool].name, self.config.mining.worker_timeout
        self._last[pool] = Assignment(job, pool, name, self._kernels[key], self.settings.batch_time, timeout)
        return self._last[pool]

    def _kernel(self, pool: int, enough_versions: bool) -> KernelSpec:
        spec = algorithm_of(self.config, pool)
        choices = self.settings.for_algorithm(spec.name)
        changed_at = self._kernel_times.get(choices.kernel, 0.0)
        return KernelSpec(spec, choices, enough_versions and spec.load().format.version_rolling, changed_at)
