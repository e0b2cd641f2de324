import math

import pytest

from hashrig.algorithm.work import MAX_TARGET, prefix
from hashrig.devices.trials import trial as trials
from hashrig.testing.conformance.kernel import default_device
from hashrig_plugins.qhash.checker import REFUSED
from hashrig_plugins.qhash.rules import Rules, rules_of
from tests.plugins.kernels.trial import Trial, small
from tests.plugins.qhash.test_checker import ODD_ANGLES, work_at


def assert_about(count, tries, chance):
    assert abs(count - tries * chance) < 4 * math.sqrt(tries * chance)


@pytest.mark.parametrize("count", [20_000, pytest.param(400_000, marks=pytest.mark.full)])
def test_the_declared_rates_are_the_measured_ones(count):
    qhash, target = small("qhash"), MAX_TARGET // 2
    with Trial(qhash, work=work_at(ODD_ANGLES)) as trial:
        right = {nonce: value for (nonce, _), value in trial.hashes(0, count).items()}
        hits = trial.searcher.search(trial.works, 0, count, MAX_TARGET)
        reported = {hit.nonce for hit in trial.searcher.search(trial.works, 0, count, target)}
    assert [hit.nonce for hit in hits] == list(range(count))
    assert_about(
        sum(hit.prefix != prefix(right[hit.nonce], 32) for hit in hits), count, trial.plan.false_rate
    )
    assert_about(list(right.values()).count(REFUSED), count, 1 - qhash.format.results_per_hash)
    # At this target, half of the wrong hashes fall on the same side of it as the right ones.
    due = {nonce for nonce, value in right.items() if value <= target}
    assert_about(len(reported - due), len(reported), trial.plan.false_rate / 2)
    assert_about(len(due - reported), len(due), trial.plan.false_rate / 2)


def test_the_benchmark_hashes_under_the_rules_that_the_declared_yield_is_for():
    trial = trials.Trial(default_device(), "qhash")
    headers = {trial.work().header for _ in range(20)}
    assert len(headers) == 20
    assert set(map(rules_of, headers)) == {Rules(angle_offset=1, zero_byte_limit=8)}
