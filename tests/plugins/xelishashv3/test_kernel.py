"""The hash at its real size, and the plans for real cards."""

import pytest

from hashrig.algorithm import DoesNotFit, Limits, Work
from hashrig.algorithm.choices import Choices
from hashrig.devices.runtime.planning import memory_of, plan_spec
from hashrig.devices.runtime.searcher import Searcher
from tests.plugins.kernels.trial import REGISTRY, Trial, small
from tests.plugins.xelishashv3 import judge

FULL = REGISTRY.algorithm("xelishashv3")
BLOCK = FULL.known_answers[0]
GIB = 2**30


def planned(gib, units=132, **tuning):
    limits = Limits(int(gib * GIB), int(gib * GIB / 4), 49152, 1024, units, 64, True, "nvidia", (9, 0))
    return plan_spec(FULL, limits, Work(b""), Choices(tuning)).plan()


def test_the_judge_of_the_other_tests_knows_a_real_block():
    header = BLOCK.work.header
    assert judge.pow_hash(header[:40] + BLOCK.nonce.to_bytes(8) + header[40:]) == BLOCK.digest.value


def test_the_kernel_finds_a_real_block():
    with Trial(FULL, load=Searcher) as trial:
        (hit,) = trial.searcher.search([BLOCK.work], BLOCK.nonce - 2, 4, BLOCK.digest.value)
    assert hit.nonce == BLOCK.nonce
    assert hit.agrees_with(BLOCK.digest)


def test_pads_in_four_buffers_give_the_same_hashes():
    with Trial(small("xelishashv3"), {"concurrency": 224}, max_buffer=64 * 5120) as trial:
        assert [buffer.size // 5120 for buffer in trial.plan.buffers[:-1]] == [64, 64, 64, 32]
        assert len(trial.shares(2**32 - 100, 223)) == 223


def test_a_large_card_takes_no_more_hashes_than_it_needs_and_a_small_one_uses_four_buffers():
    assert planned(78).max_batch == planned(139).max_batch == 132 * 128
    plan = planned(7.5)
    assert len(plan.buffers) == 5
    assert 7.4 * GIB < memory_of(plan) <= 7.5 * GIB
    assert sum(launch.ends_slice for launch in plan.search) == 64


def test_too_many_hashes_are_refused_with_the_most_that_fit():
    with pytest.raises(DoesNotFit, match=r"needs 10\.\d+ GiB, the device has 7\.4\d* GiB") as refusal:
        planned(7.5, concurrency=20480)
    assert refusal.value.largest == ("concurrency", planned(7.5).max_batch)
