"""The supervisor's small decisions, with the clock passed in."""

import numpy as np

from hashrig.config import HeatConfig
from hashrig.mining.cards.exclusions import FIRST_EXCLUSION, Exclusions
from hashrig.mining.cards.health import Health
from hashrig.mining.cards.heat import Thermostat
from hashrig.mining.cards.meter import Meter
from hashrig.mining.children import Backoff
from hashrig.mining.shares.ledger import ShareRecord, Tally
from hashrig.pools import Outcome


def seconds_until_accused(part_found, seconds):
    health, found = Health(), np.random.default_rng(1).poisson(2 * part_found, seconds)
    return next((second for second, hits in enumerate(found) if health.searched(2.0, int(hits))), None)


def test_bad_luck_alone_accuses_no_card_in_a_week():
    assert seconds_until_accused(1.0, 7 * 86400) is None


def test_the_fewer_results_the_sooner_it_shows():
    assert seconds_until_accused(0.0, 3600) < 15
    assert seconds_until_accused(0.25, 3600) < 60
    assert seconds_until_accused(0.5, 3600) < 300


def test_a_rare_hardware_error_is_put_up_with():
    health = Health()
    assert not any(health.checked(index % 50 != 1) for index in range(1000))
    assert [bool(health.checked(False)) for _ in range(5)] == [False] * 4 + [True]


def test_heat_pauses_above_one_limit_and_resumes_below_the_other():
    thermostat, limits = Thermostat(), HeatConfig(pause_above=80, resume_below=70)
    steps = [(0, 80, False), (1, 81, True), (2, 70, True), (3, 69, False), (4, 79, False), (5, 95, True)]
    hot = False
    for now, temperature, paused in [*steps, (30, None, True), (70, None, False)]:
        hot = thermostat.too_hot(hot, temperature, limits, now)
        assert hot == paused, now


def test_restarts_slow_down_until_a_worker_does_some_good():
    backoff = Backoff()
    assert [backoff.after(0) for _ in range(10)] == [0.25, 0.5, 1, 2, 4, 8, 16, 32, 60, 60]
    assert backoff.after(600) == 0.25


def test_a_parked_card_is_tried_again_ever_more_rarely():
    exclusions = Exclusions()
    assert exclusions.add("x", "why", 0) == FIRST_EXCLUSION
    assert (exclusions.in_force(FIRST_EXCLUSION - 1), exclusions.in_force(FIRST_EXCLUSION)) == (
        {"x": "why"},
        {},
    )
    assert exclusions.add("x", "why", FIRST_EXCLUSION) == 2 * FIRST_EXCLUSION


def test_the_rate_is_recent_and_falls_to_zero_when_reports_stop():
    meter = Meter()
    for second in range(40):
        meter.hashed("x", 100 if second < 20 else 300, 1.0, second)
    totals = meter.with_accepted({"x": 4096})["x"]
    assert (meter.rate(39.5), meter.rate(41.5)) == (300, 0)
    assert (totals.rate, totals.share_rate) == (200, 4096 / 40)


def test_one_algorithms_rate_is_never_shown_as_anothers():
    meter = Meter()
    meter.hashed("fast", 1000, 1.0, 0)
    assert (meter.rate(0, "fast"), meter.rate(0, "slow")) == (1000, 0)
    meter.hashed("slow", 10, 1.0, 1)
    assert (meter.rate(1, "fast"), meter.rate(1, "slow")) == (0, 10)


def test_a_pool_with_endless_excuses_is_counted_in_bounded_memory():
    tally = Tally()
    for index in range(1000):
        tally.settle(ShareRecord("card", "pool", "pool", "x", 1, 1), Outcome("rejected", f"excuse {index}"))
    shares = tally.shares()
    assert len(shares.reasons) < 40
    assert sum(shares.reasons.values()) == shares.rejected == 1000
