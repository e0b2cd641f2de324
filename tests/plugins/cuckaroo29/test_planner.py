"""The plan fits the cards that it should, and no launch touches edges that another still needs."""

import random
from dataclasses import replace

import pytest

from hashrig.algorithm import DoesNotFit, Limits, Work
from hashrig.algorithm.choices import Choices
from hashrig.devices.runtime.planning import full_source, memory_of, plan_spec
from hashrig.devices.runtime.ptx import resident_groups
from hashrig_plugins.cuckaroo29.rounds import CoarseRoom, FineRoom, schedule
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


def test_only_hopper_takes_more_than_48_kib_and_it_then_splits_no_bucket():
    hopper = replace(card(80), compute_capability=(9, 0), compute_units=132)
    plan = planned(hopper)
    assert plan.tuning["local_kib"] == 192
    assert not {"split", "trim"} & {launch.kernel for launch in plan.search}
    assert planned(hopper, path="portable").tuning["local_kib"] == planned(card(80)).tuning["local_kib"] == 48
    with pytest.raises(DoesNotFit, match="local memory needs 192 KiB, the device has 48 KiB"):
        planned(card(80), local_kib=192)


def test_only_nvidias_fast_path_bounds_the_registers():
    def bounds(limits, **tuning):
        launches = planned(limits, **tuning).search
        return {k.kernel: n for k in launches if (n := resident_groups(full_source(k.program)))}

    assert bounds(card(8)) == {"generate": 3, "trim": 2, "trim_coarse": 2}
    assert bounds(card(8), path="portable") == bounds(card(8, "amd")) == {}


def test_the_expected_survivors_are_those_of_a_real_graph():
    counted = shared_json("vectors/cuckaroo29.json")["vectors"][0]["edges_after_rounds"]
    lossless, shared = (
        schedule(29, 100, 1, FineRoom(8704, 5624, counters), CoarseRoom(2 * counters, range(128, 513, 128)))
        for counters in (2**29, 2**16)
    )
    for number, edges in counted.items():
        assert lossless[int(number) - 1].after.mean == pytest.approx(edges, rel=0.03)
        assert edges <= shared[int(number) - 1].after.capacity(1) < 2 * edges


def overlap(a, b):
    return a[0] == b[0] and a[1] < b[2] and b[1] < a[2]


def local_bytes(launch):
    defines = launch.program.defines
    staging, bitmap = 8 * (defines["STAGED"] + defines["MOST_WAYS"] + 1), defines.get("COUNTERS", 0) // 8
    return bitmap + max(bitmap, staging)


@pytest.mark.parametrize("seed", range(40))
def test_each_coarse_bucket_is_read_once_before_its_memory_is_used_again(seed):
    chance = random.Random(seed)
    tuning = {"parts": chance.choice([1, 2, 4]), "rounds": chance.randint(8, 40)}
    tuning |= {"local_kib": chance.choice([32, 48, 192]), "work_group": chance.choice([128, 256, 512, 1024])}
    limits = replace(card(80), compute_capability=(9, 0), compute_units=chance.randint(1, 600))
    plan = planned(limits, bits := chance.choice([15, 16, 19, 22, 26, 29, 29]), **tuning)
    sizes = {buffer.name: buffer.size // 8 for buffer in plan.buffers}
    unread = {}

    def write(launch, buffer, start, counts, capacity, buckets):
        """Buckets that are written together take turns in memory, so each spans the memory of all."""
        span = buffer, start, start + buckets * capacity
        assert span[2] <= sizes[buffer]
        assert capacity % launch.program.defines["CHUNK"] == 0
        assert buckets <= launch.program.defines["MOST_WAYS"]
        assert not any(overlap(span, other) for other in unread.values())
        for i in range(buckets):
            assert counts + i not in unread
            unread[counts + i] = span

    def read(launch, start, counts, capacity, buckets, numbers):
        assert launch.work_group % launch.program.defines["CHUNK"] == 0
        assert launch.program.defines["STAGED"] == launch.program.defines["HELD"] * launch.work_group
        assert launch.buffers[1] != launch.buffers[2]
        for i in numbers:
            assert unread.pop(counts + i) == (launch.buffers[1], start, start + buckets * capacity)

    for launch in (launch for launch in plan.search if "STAGED" in launch.program.defines):
        defines = launch.program.defines
        assert local_bytes(launch) + 32 <= tuning["local_kib"] * 1024
        if launch.kernel == "generate":
            ways, capacity = launch.numbers
            for part in range(parts := tuning["parts"]):
                write(launch, launch.buffers[2 + part], 0, part * ways // parts, capacity, ways // parts)
        elif launch.kernel == "split":
            start, counts, capacity, buckets, skipped, tiles, _, fine_capacity, _, ways = launch.numbers
            assert tiles * defines["STAGED"] >= capacity
            assert ways <= defines["MOST_WAYS"]
            assert launch.groups // tiles * ways * fine_capacity <= sizes["spare"]
            read(launch, start, counts, capacity, buckets, range(skipped, skipped + launch.groups // tiles))
        elif launch.kernel == "trim":
            assert launch.numbers[1] <= defines["HELD"] * launch.work_group
            assert 2 ** defines["COUNTER_BITS"] <= 16 * defines["STAGED"]
            write(launch, launch.buffers[2], *launch.numbers[3:])
        else:
            spans = launch.numbers[3]
            assert spans % launch.groups == 0
            assert spans * defines["COUNTERS"] >= 2**bits
            read(launch, *launch.numbers[:3], launch.groups, range(launch.groups))
            write(launch, launch.buffers[2], *launch.numbers[5:])
    assert len(unread) == 1
