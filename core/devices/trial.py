"""One algorithm on one device, away from any pool, as plain data that can be sent to a `Lab`."""

import contextlib
import os
import time
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from hashrig.algorithm.choices import Choices
from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.plan import PlanError, Tuning
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.registry import Registry
from hashrig.algorithm.work import Work
from hashrig.devices.info import DeviceInfo, SelfTestError
from hashrig.devices.lab import Voice
from hashrig.devices.loading import load_exactly
from hashrig.devices.planning import Recipe, make_recipe
from hashrig.devices.runtime import Device
from hashrig.devices.searcher import Searcher

USUAL_DATASET_BYTES = 5 << 30
_EPOCHS_SEARCHED = 4096

plugins = cache(Registry)
open_device = cache(Device.open)


@cache
def host_hasher(name: str, small: bool) -> HostHasher:
    settings = plugins().algorithm(name).settings
    return HostHasher(plugins().algorithm(name, settings.small if settings and small else None))


@dataclass(frozen=True)
class Trial:
    device: DeviceInfo
    name: str
    choices: Choices = field(default_factory=Choices)
    version_rolling: bool = False
    epoch: int = 0

    @property
    def small(self) -> bool:
        """Whether the algorithm runs with its small settings, as it does on a CPU."""
        settings = plugins().algorithm(self.name).settings
        return self.device.kind == "cpu" and bool(settings and settings.small)

    @property
    def host(self) -> HostHasher:
        return host_hasher(self.name, self.small)

    @property
    def algorithm(self) -> Algorithm:
        return self.host.algorithm

    @property
    def label(self) -> str:
        return f"{self.name} (version rolling)" if self.version_rolling else self.name

    def work(self) -> Work:
        """A header that has never been hashed."""
        dataset = self.algorithm.dataset
        height = self.epoch * dataset.epoch_blocks if dataset else 0
        return Work(os.urandom(self.algorithm.format.header_bytes), self.epoch, height)

    def recipe(self) -> Recipe:
        return make_recipe(
            self.algorithm, self.device.limits, self.work(), self.choices, self.version_rolling
        )

    def tuned(self, tuning: Tuning) -> "Trial":
        return replace(self, choices=replace(self.choices, tuning={**self.choices.tuning, **tuning}))

    def at_usual_epoch(self) -> "Trial":
        """On a GPU, at the epoch whose dataset is nearest 5 GiB, or else the largest that fits."""
        dataset = self.algorithm.dataset
        if dataset is None or self.device.kind == "cpu":
            return self

        def too_large(number: int) -> bool:
            try:
                replace(self, epoch=number).recipe().plan()
            except PlanError:
                return True
            before, size = (dataset.epoch(n).dataset_bytes for n in (number - 1, number))
            return size - USUAL_DATASET_BYTES > USUAL_DATASET_BYTES - before

        return replace(self, epoch=bisect_left(range(1, _EPOCHS_SEARCHED), True, key=too_large))


@dataclass(frozen=True)
class Proven:
    searcher: Searcher
    dataset_seconds: float | None
    """How long the device took to build the dataset from its cache."""


@contextlib.contextmanager
def proven(voice: Voice, trial: Trial, recipe: Recipe) -> Iterator[Proven]:
    """The recipe's own kernel, with no fallback, once it has passed the self-test and the host agrees."""
    marks: list[float] = []

    def progress(stage: str, _: float) -> None:
        voice.alive()
        if stage == "kernel":
            marks.clear()
        elif stage == "dataset":
            marks.append(time.perf_counter())

    device, light = open_device(trial.device.id), trial.host.cache(trial.epoch)
    with contextlib.closing(load_exactly(device, recipe, light, progress, voice.notice)) as searcher:
        if faults := searcher.evidence(trial.work()).faults(trial.host):
            raise SelfTestError(f"the {trial.name} kernel disagrees with the host: {faults[0]}")
        yield Proven(searcher, marks[-1] - marks[0] if marks else None)
