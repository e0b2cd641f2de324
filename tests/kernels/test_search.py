"""Kernel plus host check find exactly what the checker finds alone."""

import pytest

from hashrig.algorithm.work import MAX_TARGET
from hashrig.devices.batch import HIT_CAPACITY
from tests.kernels.trial import NAMES, ROLLING, Trial, device, small

KERNELS = [pytest.param((name, False), id=name) for name in NAMES]
KERNELS += [pytest.param((name, True), id=f"{name}-rolling") for name in ROLLING]
FIRST = 0x7FFFFF35


@pytest.fixture(scope="module", params=KERNELS)
def trial(request, path):
    name, rolling = request.param
    with Trial(small(name), path, rolling=rolling) as trial:
        assert (trial.plan.headers > 1) == rolling
        yield trial


def test_known_answers_at_either_end_of_a_large_batch(trial):
    """With a dataset, the answer is the checker's."""
    count = min(trial.plan.max_batch, (1 << 24) + 3 if device().info.kind == "gpu" else trial.count)
    answers = [(a.work, a.nonce, a.digest.value) for a in trial.algorithm.known_answers]
    for work, nonce, value in answers or [(trial.work, 2**31, trial.digest(trial.work, 2**31).value)]:
        size = min(count, max(trial.count, 16 * MAX_TARGET // value))
        for first in (nonce, nonce - size + 1):
            first = min(max(0, first), 2**trial.algorithm.format.nonce_bits - size)
            hits = trial.searcher.start(trial.searcher.versions(work), first, size, value).hits()
            [hit] = [hit for hit in hits if (hit.work, hit.nonce) == (work, nonce)]
            assert hit.agrees_with(trial.digest(work, nonce))
            assert trial.digest(work, nonce).value == value


def test_a_range(trial):
    assert trial.shares(FIRST, trial.count, MAX_TARGET // 32)


@pytest.mark.parametrize(("skip", "count"), [(0, 1), (1, 2), (3, 15), (7, 33), (2, 64), (5, 65)])
def test_short_ranges_report_nothing_outside_them(trial, skip, count):
    assert len(trial.shares(FIRST + skip, count)) == count * trial.plan.headers


def test_target_edges(trial):
    ranked = sorted(trial.hashes(FIRST, 65).items(), key=lambda pair: pair[1])
    for place, value in (ranked[0], ranked[len(ranked) // 2], ranked[-1]):
        assert place in trial.shares(FIRST, 65, value)
        assert place not in trial.shares(FIRST, 65, value - 1)
    assert not trial.shares(FIRST, 65, 0)
    assert len(trial.shares(FIRST, 65, MAX_TARGET)) == len(ranked)


def test_the_first_and_the_last_nonce(trial):
    end = 2**trial.algorithm.format.nonce_bits
    assert (0, 0) in trial.shares(0, 3)
    for count in (1, 67):
        assert (end - 1, 0) in trial.shares(end - count, count)
    with pytest.raises(ValueError, match="outside"):
        trial.searcher.start(trial.works, end - 1, 2, MAX_TARGET)


def test_the_carry_into_the_high_word_of_a_nonce(trial):
    if trial.algorithm.format.nonce_bits <= 32:
        pytest.skip("the nonce has one word")
    for edge in (2**32, 0xDEADBEEF << 32):
        assert {(edge - 1, 0), (edge, 0)} <= trial.shares(edge - 19, 45)


def test_an_overflowing_result_buffer_loses_nothing(trial):
    ranked = sorted(trial.hashes(FIRST, trial.count).values())
    for wanted in (HIT_CAPACITY, HIT_CAPACITY + 1, len(ranked)):
        assert len(trial.shares(FIRST, trial.count, ranked[wanted - 1])) == wanted


def test_batches_in_flight_keep_their_own_work_and_results(trial):
    other = trial.searcher.versions(type(trial.work)(trial.work.header[::-1]))
    batches = [trial.searcher.start(works, 5, 9, MAX_TARGET) for works in (trial.works, other, trial.works)]
    for batch in reversed(batches):
        hits = batch.hits()
        assert len(hits) == batch.hashes
        assert all(hit.agrees_with(trial.digest(batch.works[hit.header_index], hit.nonce)) for hit in hits)


@pytest.mark.usefixtures("gpu")
def test_a_busy_gpu_finds_as_many_right_hashes_as_chance_says(trial):
    """Races show only when the whole device is at work."""
    count, expected = min(trial.plan.max_batch, 1 << 22), 900
    target = MAX_TARGET * expected // (count * trial.plan.headers)
    hits = trial.searcher.search(trial.works, FIRST, count, target)
    assert abs(len(hits) - expected) < 6 * expected**0.5
    assert [hit for hit in hits if not hit.agrees_with(trial.digest(hit.work, hit.nonce))] == []
