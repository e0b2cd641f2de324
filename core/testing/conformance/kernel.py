"""A loaded kernel beside its host checker."""

import os
import random
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, Self

from hashrig.algorithm import Algorithm, Cache, Work
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.evidence import Hit
from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.plan import Tuning
from hashrig.algorithm.work import MAX_TARGET, prefix
from hashrig.devices.batch import HIT_CAPACITY
from hashrig.devices.info import INSTALL_ADVICE, DeviceInfo
from hashrig.devices.loading import load_exactly
from hashrig.devices.planning import Recipe, make_recipe
from hashrig.devices.runtime import Device
from hashrig.devices.searcher import Searcher
from hashrig.devices.survey import survey
from hashrig.devices.trial import host_hasher, open_device
from hashrig.errors import HashrigError
from hashrig.testing.conformance.verdict import Nonconformity, require
from hashrig.text import printable

Place = tuple[int, int]
"""A nonce, and the index of the header that it is hashed under."""


@cache
def default_device() -> DeviceInfo:
    """The device that HASHRIG_TEST_DEVICE names, or else the first: a GPU where there is one."""
    found, wanted = survey(), os.environ.get("HASHRIG_TEST_DEVICE")
    for info in found.devices:
        if not wanted or wanted in (info.id, str(info.index)):
            return info
    if present := ", ".join(info.id for info in found.devices):
        raise HashrigError(f"HASHRIG_TEST_DEVICE is '{printable(wanted)}', and this rig has {present}")
    raise HashrigError("; ".join(["no OpenCL device was found", *found.problems, INSTALL_ADVICE]))


def small(name: str) -> Algorithm:
    """The algorithm with its small settings, if it has any."""
    return host_hasher(name, True).algorithm


def some_work(algorithm: Algorithm, epoch: int = 0) -> Work:
    return Work(random.Random(algorithm.name).randbytes(algorithm.format.header_bytes), epoch)


class LoadedKernel:
    """Loads exactly the kernel that is asked for, since a fallback would hide a fault.

    `limits` replace those of the device.
    """

    def __init__(
        self,
        algorithm: Algorithm,
        tuning: Tuning | None = None,
        *,
        work: Work | None = None,
        rolling: bool = False,
        device: Device | None = None,
        load: Callable[[Device, Recipe, Cache | None], Searcher] = load_exactly,
        **limits: Any,
    ) -> None:
        self.device = device or open_device(default_device().id)
        self.algorithm, self.work = algorithm, work or some_work(algorithm)
        self.host = HostHasher(algorithm)
        self.digest = cache(self.host.hash)
        allowed = replace(self.device.info.limits, **limits)
        recipe = make_recipe(algorithm, allowed, self.work, Choices(tuning or {}), rolling)
        self.searcher = load(self.device, recipe, self.host.cache(self.work.epoch))
        self.plan, self.works = self.searcher.plan, self.searcher.versions(self.work)
        self.group = max(1, *(k.work_group * k.per_item // k.lanes for k in self.plan.search))
        """The nonces that one work-group covers."""
        self.count = max(2 * HIT_CAPACITY // self.plan.headers, 2 * self.group) + 37
        """An odd number of nonces that spans several work-groups and can overflow the result buffer."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.searcher.close()

    def hashes(self, first: int, count: int) -> dict[Place, int]:
        """The checker's."""
        return {
            (nonce, index): self.digest(work, nonce).value
            for nonce in range(first, first + count)
            for index, work in enumerate(self.works)
        }

    def search(self, work: Work, first: int, count: int, target: int) -> list[int]:
        """The nonces that the kernel finds for `work` and that the checker confirms."""
        hits = self.searcher.search(self.searcher.versions(work), first, count, target)
        self.confirm(hits)
        return [hit.nonce for hit in hits if hit.work == work and self._meets(hit, target)]

    def _meets(self, hit: Hit, target: int) -> bool:
        return self.digest(hit.work, hit.nonce).value <= target

    def confirm(self, hits: list[Hit]) -> None:
        for hit in hits:
            if not hit.agrees_with(digest := self.digest(hit.work, hit.nonce)):
                raise Nonconformity(hit.mismatch(digest))

    def shares(self, first: int, count: int, target: int = MAX_TARGET) -> set[Place]:
        """What kernel and host check find. Raises unless the kernel's hits are exactly the checker's."""
        hits = self.searcher.search(self.works, first, count, target)
        self.confirm(hits)
        reported = {(hit.nonce, hit.header_index) for hit in hits}
        for (nonce, index), value in self.hashes(first, count).items():
            due = prefix(value, self.plan.prefix_bits) <= prefix(target)
            if due != ((nonce, index) in reported):
                raise Nonconformity(
                    f"header {self.works[index].header.hex()} nonce {nonce:#x} was "
                    f"{'missed' if due else 'reported'} in {count} nonces from {first:#x}: "
                    f"its hash is {value:064x}, and the target {target:064x}"
                )
        return {(hit.nonce, hit.header_index) for hit in hits if self._meets(hit, target)}

    def agrees(self, first: int = 1001) -> bool:
        """True once every hash of a range has proved to be the checker's."""
        return len(self.shares(first, self.count)) == self.count * self.plan.headers

    def check_evidence(self, work: Work) -> None:
        """Hashes of `work`, and items of the dataset, must be the host's."""
        faults = self.searcher.evidence(work).faults(self.host)
        require(not faults, "; ".join(faults[:2]))
