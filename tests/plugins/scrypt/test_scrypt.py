"""The lookup gap: when the planner raises it, and that it changes no hash."""

import pytest

from hashrig.algorithm import DoesNotFit, Limits, Work
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.registry import Registry
from hashrig.algorithm.work import MAX_TARGET
from hashrig.devices.discovery.survey import survey
from hashrig.devices.runtime.device import Device
from hashrig.devices.runtime.loading import load_exactly
from hashrig.devices.runtime.planning import plan_spec
from hashrig.pools.solo.source import easiest_target

SCRYPT = Registry().algorithm("scrypt")
WORK = Work(bytes(range(76)))
MIB = 2**20


def plan(buffer, **tuning):
    limits = Limits(memory=4 * buffer, max_buffer=buffer, max_work_group=1024, compute_units=16)
    return plan_spec(SCRYPT, limits, WORK, Choices(tuning)).plan()


@pytest.mark.parametrize(("mib", "gap"), [(4096, 1), (256, 1), (255, 2), (128, 2), (127, 3), (64, 4), (8, 8)])
def test_a_small_card_gets_the_smallest_gap_that_keeps_it_busy(mib, gap):
    chosen = plan(mib * MIB)
    assert chosen.tuning["lookup_gap"] == gap
    assert chosen.max_batch >= 16 * 128 or gap == 8
    assert chosen.buffers[0].size == chosen.max_batch * -(-1024 // gap) * 128 <= mib * MIB


def test_the_gap_rises_to_fit_the_operators_concurrency():
    tuning = plan(512 * MIB, concurrency=8192).tuning
    assert (tuning["lookup_gap"], tuning["concurrency"]) == (2, 8192)


def test_the_operators_gap_is_never_raised():
    assert plan(64 * MIB, lookup_gap=1).max_batch == 512
    with pytest.raises(DoesNotFit, match="the largest concurrency that works is 4096"):
        plan(512 * MIB, concurrency=8192, lookup_gap=1)
    with pytest.raises(DoesNotFit, match="the largest work_group that works is 512"):
        plan(64 * MIB, work_group=1024, lookup_gap=1, access="direct")


def test_regtest_is_searched_at_an_easier_target_than_for_a_quick_hash():
    assert (easiest_target(Registry().algorithm("sha256d")), easiest_target(SCRYPT)) == (2**242, 2**248)


@pytest.mark.full
def test_a_gap_that_does_not_divide_the_rows_changes_no_hash():
    device = Device.open(survey().devices[0].id)
    choices = Choices({"lookup_gap": 3, "access": "staged", "concurrency": 64, "work_group": 32})
    searcher = load_exactly(device, plan_spec(SCRYPT, device.info.limits, WORK, choices), None)
    try:
        hits = searcher.search([WORK], 1000, 75, MAX_TARGET)
    finally:
        searcher.close()
    assert sorted(hit.nonce for hit in hits) == list(range(1000, 1075))
    assert all(hit.agrees_with(SCRYPT.checker(WORK, hit.nonce, None)) for hit in hits)
