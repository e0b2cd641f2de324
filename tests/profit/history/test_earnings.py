"""Expected against accepted worth, and what the later tables do to a history of the first release."""

import contextlib
import json
import sqlite3
from types import SimpleNamespace

import pytest

from hashrig.cli.commands.profit import earnings_report, replay
from hashrig.mining.shares.ledger import ShareRecord
from hashrig.profit import Quote, accounts
from hashrig.profit.history.database import evaluation_row, open_history, price_rows
from hashrig.profit.history.earnings import CardDay, Earned
from hashrig.profit.history.series import recorded_series
from hashrig.profit.history.writer import Buffer
from hashrig.profit.policy.decision import Candidate, Decision, Evaluation
from tests.profit.helpers import make_config, make_market
from tests.test_stored_formats import HISTORY

POOLS = [SimpleNamespace(name="a"), SimpleNamespace(name="a #2")]


def card(state="mining", pool=1):
    return SimpleNamespace(id="card", state=state, options=SimpleNamespace(pool=pool))


def test_each_day_sets_the_estimate_beside_the_shares(tmp_path, monkeypatch, capsys):
    buffer, file = Buffer(), tmp_path / "h"
    totals = accounts.Accounts(buffer.add_earned)
    candidates = [Candidate(0, "a"), Candidate(1, "a", rate=100, price=864, fee=0.5, power_cost=8640)]
    looks = [
        (0, card()),
        (10, card()),
        (20, card("paused")),
        (25, card(pool=0)),
        (9000, card()),
        (9006, card()),
    ]
    with open_history(file, create=True) as history:
        for day in "2026-12-28", "2026-12-29":
            monkeypatch.setattr(accounts, "local_day", lambda day=day: day)
            totals.forget_prices()
            for now, status in looks:
                totals.watch(status, candidates, POOLS, "EUR", now)
                totals.accept(ShareRecord("card", "a #2", "a", "sha256d", 1, 200))
                totals.accept(ShareRecord("card", "a", "a", "sha256d", 1, 200))
                buffer.write(history)
        stored = history.earnings()
        history.prune(0)
    sums = vars(
        Earned(seconds=16, expected=8, accepted=6, variance=6, shares=6, power_cost=1.6, unpriced_seconds=5)
    )
    assert list(stored) == list(totals.days) == [CardDay(f"2026-12-{n}", "card", "EUR") for n in (28, 29)]
    assert [vars(day) for day in (*stored.values(), *totals.days.values())] == [pytest.approx(sums)] * 4

    earnings_report.report(make_config({"algorithm": "sha256d"}, feeds="yiimp", history_file=file), 7, False)
    (row,) = [line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("2026")]
    assert row == [
        "2026-12-29",
        "card",
        "0.00",
        "8",
        "6",
        "-25.0%",
        "35.4%",
        "6",
        "1.6",
        "4.4",
        "EUR",
        "0.00",
    ]


def test_a_history_of_the_first_release_replays_before_and_after_this_one_writes_to_it(tmp_path, capsys):
    def earned():
        replay(config, as_json=True)
        (device,) = json.loads(capsys.readouterr().out)["devices"]
        return device["strategies"]["these settings"]["earned"]

    later = "INSERT INTO prices VALUES (924.0, 'file', 'groestl', 2e-12, 'GRS', 'Groestlcoin');"
    with contextlib.closing(sqlite3.connect(file := tmp_path / "h")) as database:
        database.executescript(HISTORY + later)
    pool = {"url": "127.0.0.1:1", "algorithm": "groestl", "user": "w", "name": "a", "fee": 50}
    profit = {
        "feeds": {"kind": "file", "file": "p"},
        "history_file": "h",
        "currency": "EUR",
        "btc_price": 1e4,
    }
    (config := tmp_path / "rig.yaml").write_text(json.dumps({"pools": [pool], "profit": profit}))
    assert earned() == pytest.approx(0.01)
    with open_history(file) as history:
        assert history.earnings() == {}

    with open_history(file, create=True) as history:
        history.add(price_rows((1000.0, "file", [Quote("scrypt", 5, currency="EUR")])))
    assert earned() == pytest.approx(0.01)
    with contextlib.closing(sqlite3.connect(file)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        assert database.execute("SELECT DISTINCT algorithm FROM prices").fetchall() == [("groestl",)]


def test_prices_in_btc_and_in_the_operators_currency_replay_together(tmp_path):
    pools = {"algorithm": "sha256d", "name": "a"}, {"algorithm": "groestl", "name": "b"}
    market = make_market(*pools, feeds="yiimp", currency="EUR", btc_price=10)
    cards = [Candidate(n, pool["name"], pool["algorithm"], rate=1.0) for n, pool in enumerate(pools)]
    with open_history(tmp_path / "h", create=True) as history:
        for moment in 0.0, 60.0:
            history.add(
                price_rows((moment, "yiimp", [Quote("sha256d", 1), Quote("groestl", 4, currency="EUR")]))
            )
        history.add(
            [evaluation_row("latest", Evaluation(60, "card", Decision("stay", 0, "", ""), cards, False, ""))]
        )
        ((_, series),) = recorded_series(market, history.polls(0), history.latest())
    assert series.revenue.tolist() == (series.quotes * series.exchange_rates).tolist() == [[10, 4]] * 2
