"""The history, its replay, and the default policy on simulated prices."""

import contextlib
import itertools
import sqlite3

import numpy as np
import pytest

from hashrig.config.sections.profit import Policy
from hashrig.errors import HashrigError
from hashrig.profit import Quote
from hashrig.profit.history.database import evaluation_row, open_history, price_rows
from hashrig.profit.history.series import recorded_series
from hashrig.profit.policy import replay
from hashrig.profit.policy.decision import Candidate, Decision, Evaluation
from hashrig.profit.policy.simulation import simulate
from tests.profit.helpers import make_market


@pytest.mark.parametrize("seeds", [1, pytest.param(20, marks=pytest.mark.full)])
def test_the_default_policy_wins_on_simulated_prices(seeds):
    runs = [replay.compare(simulate(seed), Policy()) for seed in range(seeds)]
    for results in runs:
        rivals = results[replay.TOP_QUOTE].total, results[replay.THRESHOLD].total
        assert results[replay.HINDSIGHT].total > results[replay.POLICY].total > max(rivals)
    for name in (replay.TOP_QUOTE, replay.THRESHOLD, replay.POLICY):
        parts = [replay.captured(results, name) for results in runs]
        print(f"simulated, {name}: mean {np.mean(parts):.1%}, worst {min(parts):.1%} of hindsight's gain")
    assert min(parts) >= 0.95


def test_the_simulation_is_as_stated():
    series = simulate(1000)
    levels, errors = np.log(series.revenue), series.quotes / series.revenue
    assert levels.shape == (30 * 1440, 4)
    assert levels.std() == pytest.approx(0.15, rel=0.15)
    assert np.corrcoef(levels[360:].ravel(), levels[:-360].ravel())[0, 1] == pytest.approx(0.5, abs=0.1)
    assert errors[errors < 2].std() == pytest.approx(0.03, rel=0.02)
    assert np.isnan(errors).sum() == 30 * 60 * 4
    assert (errors > 8).sum() == pytest.approx(30 * 4 * 2, rel=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_hindsight_is_the_best_of_all_paths(seed):
    revenue, power = np.random.default_rng(seed).random((2, 5, 2))
    series = replay.PriceSeries(
        "ab", range(5), [60] * 5, revenue, revenue, power, [1] * 5, [10, 40], [900] * 2
    )
    best = max(replay.score(series, path).total for path in itertools.product((0, 1, replay.IDLE), repeat=5))
    assert replay.score(series, replay.hindsight(series, may_idle=True)).total == pytest.approx(best)


def test_a_recorded_history_is_replayed_and_its_spike_is_not_paid(tmp_path):
    market = make_market(
        {"algorithm": "sha256d", "name": "a"}, {"algorithm": "groestl", "name": "b"}, feeds="yiimp"
    )
    cards = [
        Candidate(0, "a", "sha256d", rate=1440.0),
        Candidate(1, "b", "groestl", rate=1440.0, switch_cost=30),
    ]
    evaluation = Evaluation(6000.0, "card", Decision("stay", 0, "best", "Stay."), cards, False, "BTC a day")
    with open_history(tmp_path / "h", create=True) as history:
        for minute, price in enumerate([0.5] * 10 + [1000] * 3 + [0.5] * 7 + [2] * 21):
            history.add(price_rows((60.0 * minute, "yiimp", [Quote("sha256d", 1), Quote("groestl", price)])))
        history.add([evaluation_row("latest", evaluation)])
        assert history.latest() == [evaluation]
        ((_, series),) = recorded_series(market, history.polls(0), history.latest())
        history.prune(30)
        assert [moment for moment, *_ in history.polls(0)] == [2400]
    totals = {name: result.total for name, result in replay.compare(series, Policy()).items()}
    assert totals[replay.NEVER] == pytest.approx(40)
    assert totals[replay.HINDSIGHT] == pytest.approx(19 + 0.25 + 40)  # it switches a minute early
    assert totals[replay.POLICY] == pytest.approx(23 + 34 - 1)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [("PRAGMA user_version = 2", "version is 2"), ("PRAGMA application_id = 5", "not a hashrig")],
)
def test_another_kind_of_file_is_left_alone(tmp_path, change, complaint):
    file = tmp_path / "h"
    with open_history(file, create=True), contextlib.closing(sqlite3.connect(file)) as database:
        database.execute(change)
    before = file.read_bytes()
    with pytest.raises(HashrigError, match=complaint), open_history(file, create=True):
        pass
    assert file.read_bytes() == before
