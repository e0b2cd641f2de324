"""A loaded kernel beside its host checker."""

import math
import os
import random
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, Self

from hashrig.algorithm import Algorithm, Cache, Work
from hashrig.algorithm.chance import most_plausible
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.evidence import Hit, mismatches
from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.plan import PlanError, Tuning
from hashrig.algorithm.work import MAX_TARGET, prefix, weighted
from hashrig.devices.discovery.survey import survey
from hashrig.devices.info import INSTALL_ADVICE, DeviceInfo
from hashrig.devices.runtime.batch import HIT_CAPACITY
from hashrig.devices.runtime.device import Device
from hashrig.devices.runtime.loading import load_exactly
from hashrig.devices.runtime.planning import PlanSpec, plan_spec
from hashrig.devices.runtime.searcher import Searcher
from hashrig.devices.trials.trial import host_hasher, open_device
from hashrig.errors import HashrigError
from hashrig.testing.conformance.verdict import Nonconformity, require
from hashrig.text import printable

Place = tuple[int, int | bytes]
"""A nonce, with the index of the header that it is hashed under, or with one of its solutions."""
_SOLUTIONS_WANTED, _MOST_SOLUTIONS = 12, 100
_MOST_RESULTS = 512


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


def _with_few_results(spec: PlanSpec) -> PlanSpec:
    """The host recomputes each result of a nonce. A solver that has millions is offered less memory."""
    limits = spec.request.limits
    for bits in range(limits.memory.bit_length() - 1, 0, -1):
        if spec.results_per_nonce(spec.plan()) <= _MOST_RESULTS:
            break
        smaller = spec.limited(replace(limits, memory=1 << bits))
        try:
            smaller.plan()
        except PlanError:
            break
        spec = smaller
    return spec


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
        load: Callable[[Device, PlanSpec, Cache | None], Searcher] = load_exactly,
        **limits: Any,
    ) -> None:
        self.device = device or open_device(default_device().id)
        self.algorithm, self.work = algorithm, work or some_work(algorithm)
        self.host = HostHasher(algorithm)
        self.digest = cache(self.host.hash)
        allowed = replace(self.device.info.limits, **limits)
        spec = plan_spec(algorithm, allowed, self.work, Choices(tuning or {}), rolling)
        self.searcher = load(self.device, _with_few_results(spec), self.host.cache(self.work.epoch))
        self.plan, self.works = self.searcher.plan, self.searcher.versions(self.work)
        self.group = max(1, *(k.work_group * k.per_item // k.lanes for k in self.plan.search))
        """The nonces that one work-group covers."""
        self.count = max(2 * HIT_CAPACITY // self.plan.headers, 2 * self.group) + 37
        """An odd number of nonces that spans several work-groups and can overflow the result buffer."""
        self.easiest = MAX_TARGET
        """The easiest target at which all the hits of one nonce fit the result buffer."""
        if self.plan.solution_bytes:
            self.count = max(3, math.ceil(_SOLUTIONS_WANTED / self.searcher.results_per_nonce))
            self.easiest = self.searcher.target_for(_MOST_SOLUTIONS, 1)
        self._candidates = cache(self._find_candidates)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.searcher.close()

    def hashes(self, first: int, count: int) -> dict[Place, int]:
        """The checker's hashes of a range."""
        return {
            (nonce, key): self.digest(work, nonce).value
            for nonce in range(first, first + count)
            for key, work in self._candidates(nonce).items()
        }

    def _find_candidates(self, nonce: int) -> dict[int | bytes, Work]:
        if not self.plan.solution_bytes:
            return dict(enumerate(self.works))
        if self.algorithm.solutions is None:
            raise Nonconformity("a solver needs `Algorithm.solutions`, so that what it misses can be seen")
        found = self.algorithm.solutions(self.work, nonce, self.plan)
        return {solution: replace(self.work, solution=solution) for solution in found}

    def search(self, work: Work, first: int, count: int, target: int) -> list[int]:
        """The nonces that the kernel finds for `work` and that the checker confirms."""
        hits = self.searcher.search(self.searcher.versions(work), first, count, target)
        self.confirm(hits)
        return [hit.nonce for hit in hits if hit.work.header == work.header and self._meets(hit, target)]

    def _meets(self, hit: Hit, target: int) -> bool:
        return self.digest(hit.work, hit.nonce).meets(target)

    def confirm(self, hits: list[Hit]) -> None:
        if wrong := mismatches(hits, self.digest):
            raise Nonconformity(wrong[0])

    def shares(self, first: int, count: int, target: int = MAX_TARGET) -> set[Place]:
        """What kernel and host check find. Raises unless the kernel's hits are exactly the checker's.

        As many may differ as the plan declares to be false or missed.
        """
        plan, hits = self.plan, self.searcher.search(self.works, first, count, target)
        self.confirm(hits)
        reported = {(hit.nonce, hit.work.solution or hit.header_index): hit for hit in hits}
        hashes, bound = self.hashes(first, count), prefix(weighted(target, plan.weight))
        due = {place for place, value in hashes.items() if prefix(value, plan.prefix_bits) <= bound}
        differing = sorted(due ^ reported.keys())
        allowed = most_plausible((len(due) + len(reported)) * plan.false_rate + len(due) * plan.miss_rate)
        if len(differing) > allowed:
            nonce, key = place = differing[0]
            which = f"solution {key.hex()}" if isinstance(key, bytes) else ""
            header = self.works[0 if isinstance(key, bytes) else key].header
            raise Nonconformity(
                f"header {header.hex()} nonce {nonce:#x} {which + ' ' if which else ''}was "
                f"{'missed' if place in due else 'reported'} in {count} nonces from {first:#x}: "
                f"its hash is {hashes.get(place, 0):064x}, and the target {target:064x}"
            )
        return {place for place, hit in reported.items() if self._meets(hit, target)}

    def agrees(self, first: int = 1001) -> bool:
        """True once every hash of a range has proved to be the checker's."""
        shares = self.shares(first, self.count, self.easiest)
        return bool(shares) if self.plan.solution_bytes else len(shares) == self.count * self.plan.headers

    def check_evidence(self, work: Work) -> None:
        """Hashes of `work`, and items of the dataset, must be the host's."""
        faults = self.searcher.evidence(work).faults(self.host)
        require(not faults, "; ".join(faults[:2]))
