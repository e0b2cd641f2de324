"""The plan fits the cards that it should, and no launch touches edges that another still needs."""

import random

import pytest

from hashrig.algorithm import DoesNotFit, Limits, Work
from hashrig.algorithm.choices import Choices
from hashrig.devices.runtime.planning import full_source, memory_of, plan_spec
from hashrig.devices.runtime.ptx import resident_groups
from hashrig_plugins.cuckaroo29.rounds import schedule
from tests.pools.helpers import REGISTRY
from tests.support import shared_json

GIB = 2**30


def card(gib, vendor="nvidia"):
    """Its driver allows a quarter of the memory in one buffer."""
    capability = (8, 6) if vendor == "nvidia" else (0, 0)
    return Limits(int(gib * GIB), int(gib * GIB / 4), 49152, 1024, 40, 64, True, vendor, capability)


def planned(limits, bits=29, **tuning):
    sized = REGISTRY.algorithm("cuckaroo29", {"edge_bits": bits})
    return plan_spec(sized, limits, Work(b""), Choices(tuning)).plan()


@pytest.mark.parametrize("vendor", ["nvidia", "amd"])
@pytest.mark.parametrize(("gib", "parts", "most"), [(5.5, 4, 5.2), (7.5, 4, 5.2), (11, 2, 6.3), (23, 1, 8.4)])
def test_a_smaller_card_takes_more_parts(vendor, gib, parts, most):
    plan = planned(card(gib, vendor))
    assert plan.tuning["parts"] == parts
    assert memory_of(plan) < most * GIB
    assert plan.sliced


def test_a_card_that_is_too_small_is_told_what_it_needs():
    with pytest.raises(DoesNotFit, match=r"cuckaroo29 needs 5\.\d+ GiB, the device has 4 GiB"):
        planned(card(4))


def test_only_nvidias_fast_path_bounds_the_registers():
    def bounds(limits, **tuning):
        launches = planned(limits, **tuning).search
        return {k.kernel: n for k in launches if (n := resident_groups(full_source(k.program)))}

    assert bounds(card(8)) == {"trim": 2}
    assert bounds(card(8), path="portable") == bounds(card(8, "amd")) == {}


def test_the_expected_survivors_are_those_of_a_real_graph():
    counted = shared_json("vectors/cuckaroo29.json")["vectors"][0]["edges_after_rounds"]
    lossless, shared = (schedule(29, 100, 1, 8704, 5624, counters) for counters in (2**29, 2**16))
    for number, edges in counted.items():
        assert lossless[int(number) - 1].after.mean == pytest.approx(edges, rel=0.03)
        assert edges <= shared[int(number) - 1].after.capacity(1) < 2 * edges


def overlap(a, b):
    return a[0] == b[0] and a[1] < b[2] and b[1] < a[2]


@pytest.mark.parametrize("seed", range(30))
def test_each_coarse_bucket_is_read_once_before_its_memory_is_used_again(seed):
    chance = random.Random(seed)
    tuning = {"parts": chance.choice([1, 2, 4]), "rounds": chance.randint(8, 40)}
    tuning |= {"local_kib": chance.choice([32, 48]), "work_group": chance.choice([128, 256, 512, 1024])}
    plan = planned(card(80), chance.choice([15, 16, 19, 22, 26, 29, 29]), **tuning)
    sizes = {buffer.name: buffer.size // 8 for buffer in plan.buffers}
    unread = {}

    def write(buffer, start, counts, capacity, buckets):
        span = buffer, start, start + buckets * capacity
        assert span[2] <= sizes[buffer]
        assert not any(overlap(span, other) for other in unread.values())
        for i in range(buckets):
            assert counts + i not in unread
            unread[counts + i] = buffer, start + i * capacity, start + (i + 1) * capacity

    for launch in plan.search:
        if launch.kernel == "generate":
            ways, capacity = launch.numbers
            for part in range(parts := tuning["parts"]):
                write(launch.buffers[2 + part], 0, part * ways // parts, capacity, ways // parts)
        elif launch.kernel == "split":
            start, counts, capacity, tiles, _, fine_capacity, _, ways = launch.numbers
            assert tiles * launch.program.defines["STAGED"] >= capacity
            assert ways <= launch.program.defines["MOST_WAYS"]
            assert launch.groups // tiles * ways * fine_capacity <= sizes["fine"]
            for i in range(launch.groups // tiles):
                assert unread.pop(counts + i)[:2] == (launch.buffers[1], start + i * capacity)
        elif launch.kernel == "trim":
            defines = launch.program.defines
            assert launch.numbers[1] <= defines["HELD"] * launch.work_group
            assert 2 ** defines["COUNTER_BITS"] <= 16 * defines["STAGED"]
            assert 8 * (defines["STAGED"] + defines["MOST_WAYS"]) < tuning["local_kib"] * 1024
            write(launch.buffers[2], *launch.numbers[3:])
    assert len(unread) == 1
