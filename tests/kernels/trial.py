"""A loaded kernel beside its host checker."""

import functools
import os
import random
from dataclasses import replace

from hashrig.algorithm import Work
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.registry import Registry
from hashrig.algorithm.work import MAX_TARGET, prefix
from hashrig.devices.batch import HIT_CAPACITY
from hashrig.devices.loading import load_exactly
from hashrig.devices.planning import make_recipe
from hashrig.devices.runtime import Device
from hashrig.devices.survey import survey

REGISTRY = Registry()
NAMES = list(REGISTRY.algorithms)
ROLLING = [name for name in NAMES if REGISTRY.algorithm(name).format.version_rolling]
DISTINCT = sorted({REGISTRY.algorithm(name).planner: name for name in reversed(NAMES)}.values())
"""One name for each planner: algorithms that share one share its kernels."""
DISTINCT_KERNELS = [(name, False) for name in DISTINCT] + [(name, True) for name in ROLLING]
WITH_DATASET = [name for name in NAMES if REGISTRY.algorithm(name).dataset]


@functools.cache
def device_info():
    """The device that HASHRIG_TEST_DEVICE names, or else the first: a GPU where there is one."""
    found, wanted = survey(), os.environ.get("HASHRIG_TEST_DEVICE")
    matching = [info for info in found.devices if not wanted or wanted in (info.id, str(info.index))]
    assert matching, f"no device {wanted or 'at all'}: {found}"
    return matching[0]


@functools.cache
def device():
    return Device.open(device_info().id)


def small(name):
    """The algorithm, with a tiny dataset if it has one."""
    settings = REGISTRY.algorithm(name).settings
    return REGISTRY.algorithm(name, settings and settings.small)


def some_work(algorithm, epoch=0):
    return Work(random.Random(algorithm.name).randbytes(algorithm.format.header_bytes), epoch)


class Trial:
    """Loads exactly the kernel that is asked for: a fallback would hide a fault."""

    def __init__(self, algorithm, tuning=None, *, work=None, rolling=False, load=load_exactly, **limits):
        self.algorithm, self.work = algorithm, work or some_work(algorithm)
        self.host = HostHasher(algorithm)
        self.digest = functools.cache(self.host.hash)
        recipe = make_recipe(
            algorithm, replace(device().info.limits, **limits), self.work, Choices(tuning or {}), rolling
        )
        self.searcher = load(device(), recipe, self.host.cache(self.work.epoch))
        self.plan, self.works = self.searcher.plan, self.searcher.versions(self.work)
        group = max(launch.work_group * launch.per_item // launch.lanes for launch in self.plan.search)
        self.count = max(2 * HIT_CAPACITY // self.plan.headers, 2 * group) + 37
        """An odd number of nonces that spans several work-groups and can overflow the result buffer."""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.searcher.close()

    def hashes(self, first, count):
        """The checker's hash for each (nonce, header index)."""
        return {
            (nonce, index): self.digest(work, nonce).value
            for nonce in range(first, first + count)
            for index, work in enumerate(self.works)
        }

    def shares(self, first, count, target=MAX_TARGET):
        """What kernel and host check find, having been compared with what the checker finds alone."""
        hashes, bits = self.hashes(first, count), self.plan.prefix_bits
        hits = self.searcher.search(self.works, first, count, target)
        reported = sorted(((hit.nonce, hit.header_index), hit.prefix) for hit in hits)
        prefixes = [(place, prefix(value, bits)) for place, value in hashes.items()]
        assert reported == [(place, top) for place, top in prefixes if top <= prefix(target)]
        found = {(h.nonce, h.header_index) for h in hits if self.digest(h.work, h.nonce).value <= target}
        assert found == {place for place, value in hashes.items() if value <= target}
        return found

    def agrees(self, first=1001):
        """Whether every hash of a range is the checker's."""
        return len(self.shares(first, self.count)) == self.count * self.plan.headers
