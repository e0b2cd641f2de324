"""One algorithm on one device, away from any pool, as plain data that can be sent to a `TrialProcess`."""

import contextlib
import json
import os
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from hashrig.algorithm.choices import Choices
from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.plan import PlanError, Tuning
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.registry import installed_plugins
from hashrig.algorithm.work import Work
from hashrig.devices.info import DeviceInfo, SelfTestError
from hashrig.devices.runtime.device import Device
from hashrig.devices.runtime.loading import load_exactly
from hashrig.devices.runtime.planning import PlanSpec, plan_spec
from hashrig.devices.runtime.searcher import Searcher
from hashrig.process.channel import keep_alive, notify_parent

USUAL_DATASET_BYTES = 5 << 30
_EPOCHS_SEARCHED = 4096

open_device = cache(Device.open)


@cache
def host_hasher(name: str, small: bool) -> HostHasher:
    settings = installed_plugins().algorithm(name).settings
    return HostHasher(installed_plugins().algorithm(name, settings.small if settings and small else None))


@cache
def _configured_hasher(name: str, settings_json: str) -> HostHasher:
    return HostHasher(installed_plugins().algorithm(name, json.loads(settings_json)))


@dataclass(frozen=True)
class Trial:
    device: DeviceInfo
    name: str
    choices: Choices = field(default_factory=Choices)
    version_rolling: bool = False
    epoch: int = 0
    settings: Mapping[str, object] | None = None
    """The algorithm's settings in a config. Without them, a CPU takes the small ones."""

    @property
    def small(self) -> bool:
        """Whether the algorithm runs with its small settings, as it does on a CPU."""
        settings = installed_plugins().algorithm(self.name).settings
        if settings and self.settings is not None:
            return settings.are_small(self.settings)
        return self.device.kind == "cpu" and bool(settings and settings.small)

    @property
    def small_unasked(self) -> bool:
        """Whether it is small only because the device is a CPU. Mining would give another rate."""
        return self.small and self.settings is None

    @property
    def host(self) -> HostHasher:
        if self.settings is not None:
            return _configured_hasher(self.name, json.dumps(self.settings))
        return host_hasher(self.name, self.small)

    @property
    def algorithm(self) -> Algorithm:
        return self.host.algorithm

    @property
    def label(self) -> str:
        return f"{self.name} (version rolling)" if self.version_rolling else self.name

    def work(self) -> Work:
        """A header that has never been hashed.

        Past its first 32 bytes it is a known answer's, because fields such as the time can pick the rules.
        """
        size = self.algorithm.format.header_bytes
        known = (answer.work.header for answer in self.algorithm.known_answers if not answer.host_only)
        rest = next(known, b"")[32:size]
        dataset = self.algorithm.dataset
        height = self.epoch * dataset.epoch_blocks if dataset else 0
        return Work(os.urandom(size - len(rest)) + rest, self.epoch, height)

    def spec(self) -> PlanSpec:
        return plan_spec(self.algorithm, self.device.limits, self.work(), self.choices, self.version_rolling)

    def tuned(self, tuning: Tuning) -> "Trial":
        return replace(self, choices=replace(self.choices, tuning={**self.choices.tuning, **tuning}))

    def at_usual_epoch(self) -> "Trial":
        """On a GPU, at the usual epoch or the one nearest 5 GiB, or else the largest that fits."""
        dataset = self.algorithm.dataset
        if dataset is None or self.device.kind == "cpu":
            return self

        def too_large(number: int) -> bool:
            try:
                replace(self, epoch=number).spec().plan()
            except PlanError:
                return True
            if dataset.usual_epoch is not None:
                return False
            before, size = (dataset.epoch(n).dataset_bytes for n in (number - 1, number))
            return size - USUAL_DATASET_BYTES > USUAL_DATASET_BYTES - before

        end = _EPOCHS_SEARCHED if dataset.usual_epoch is None else dataset.usual_epoch + 1
        return replace(self, epoch=bisect_left(range(1, end), True, key=too_large))


@contextlib.contextmanager
def load_tested(trial: Trial, spec: PlanSpec) -> Iterator[Searcher]:
    """Load the kernel, with no fallback, and test it against known answers and against the host."""
    device, light = open_device(trial.device.id), trial.host.cache(trial.epoch)
    with contextlib.closing(load_exactly(device, spec, light, keep_alive, notify_parent)) as searcher:
        if faults := searcher.evidence(trial.work()).faults(trial.host):
            raise SelfTestError(f"the {trial.name} kernel disagrees with the host: {faults[0]}")
        yield searcher
