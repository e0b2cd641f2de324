"""How much the history writes, and what it keeps."""

import contextlib
import itertools
import random
import sqlite3
import sys
import time

import psutil
import pytest

from hashrig.config.sections.profit import DAY
from hashrig.profit import Quote
from hashrig.profit.history.database import open_history, price_rows
from hashrig.profit.history.writer import WRITE_INTERVAL, Buffer, HistoryWriter, request_write
from hashrig.profit.policy.decision import Candidate, Decision, Evaluation
from tests.mining.rig import until

HOUR, YEAR = 3600, 365 * DAY
START = 1_800_000_000.0
CARDS = [f"0000:{number:02}:00.0" for number in range(12)]


def evaluation(card, pools=10):
    figures = {"rate": 1e8 / 3, "price": 1e-12 / 3, "accepted": 1 / 1.01, "power_cost": 1 / 3, "age": 100 / 3}
    candidates = [
        Candidate(i, f"eu.pool-{i}.example:3333", "kawpow", watts=500 / 3, source="whattomine RVN", **figures)
        for i in range(pools)
    ]
    decision = Decision("stay", 0, "best", "Stay on eu.pool-0.example:3333: it earns the most.")
    return Evaluation(time.time(), card, decision, candidates, False, "EUR a day; 1 BTC is 60000 EUR")


@pytest.mark.skipif(sys.platform != "linux", reason="counts the bytes of write calls")
@pytest.mark.parametrize(
    ("changing", "poll_interval", "price_interval"),
    [(False, 60, 60), (True, 60, 60), (False, 1, 3600)],
    ids=["steady", "a pool comes and goes", "a price file is read each second"],
)
def test_twelve_cards_and_ten_pools_write_little(tmp_path, changing, poll_interval, price_interval):
    """Each card finds a share every ten seconds, and the feed has 40 coins for these pools."""
    now, hours, evaluations = 0, 3, [evaluation(card) for card in CARDS]
    buffer, before = Buffer(lambda: now), psutil.Process().io_counters().write_chars
    with open_history(tmp_path / "h", create=True) as history:
        for now in range(hours * HOUR):
            if now % price_interval == 0:
                quotes = [Quote("kawpow", 1 / (now + 3), f"C{i}", f"Coin number {i}") for i in range(40)]
            if now % poll_interval == 0:
                buffer.add_poll("whattomine", quotes, 15 * poll_interval)
            for each in evaluations if now % 10 == 0 else ():
                buffer.add_evaluation(each, changing)
                buffer.add_share(each.device, "eu.pool-0.example:3333", "kawpow", "accepted", "", 2.0**32)
            if now % WRITE_INTERVAL == 0:
                buffer.write(history)
        buffer.write(history)
        assert [each.device for each in history.latest()] == CARDS
    a_day = (psutil.Process().io_counters().write_chars - before) * 24 / hours
    print(f"{a_day / 1e6:.0f} MB a day")
    assert a_day < 200e6
    with contextlib.closing(sqlite3.connect(tmp_path / "h")) as database:
        assert database.execute("SELECT count(*) FROM shares").fetchone() == (12 * hours * 360,)


async def test_nothing_is_written_between_requests_and_all_of_it_at_the_end(tmp_path):
    def stored():
        with open_history(path) as history:
            return [each.device for each in history.latest()], len(list(history.polls(0)))

    path = tmp_path / "h"
    assert not request_write(path)
    writer = HistoryWriter(lambda: path, 30)
    await until(lambda: request_write(path))
    writer.buffer.add_evaluation(evaluation("a"), True)
    assert stored() == ([], 0)
    assert request_write(path)
    assert stored() == (["a"], 0)
    writer.buffer.add_poll("file", [Quote("kawpow", 1)], 900)
    writer.close()
    await until(lambda: stored() == (["a"], 1))


def kept(tmp_path, times, days):
    with open_history(tmp_path / "h", create=True) as history:
        history.add(
            row for i, moment in enumerate(times) for row in price_rows((moment, "f", [Quote("a", i)]))
        )
        history.prune(days * DAY)
        return sorted(int(quote.price) for *_, quotes in history.polls(0) for quote in quotes)


@pytest.mark.parametrize("minutes", [1, 15, 60])
def test_only_the_last_days_of_recorded_time_are_kept(tmp_path, minutes):
    times = [START + 60 * minute for minute in range(0, 21 * 1440, minutes)]
    numbers = kept(tmp_path, times, 15)
    assert numbers == list(range(numbers[0], len(times)))
    assert 15 * DAY <= times[-1] - times[numbers[0]] < 15.1 * DAY


@pytest.mark.parametrize("seed", range(10))
def test_no_jump_of_the_clock_drops_a_row(tmp_path, seed):
    chance = random.Random(seed)
    errors = [chance.choice([0, YEAR, -YEAR, DAY, -START + 2, 40 * DAY, 5 * HOUR]) for _ in range(8)]
    each_poll = itertools.chain.from_iterable([error] * chance.choice([1, 5, 340]) for error in errors)
    times = [START + 900 * poll + error for poll, error in enumerate(each_poll)]
    assert kept(tmp_path, times, 30) == list(range(len(times)))


def test_rows_from_a_wrong_clock_go_in_their_turn(tmp_path):
    times = [START + YEAR, *(START + 900 * poll for poll in range(200))]
    assert kept(tmp_path, times, 1) == list(range(104, 201))
