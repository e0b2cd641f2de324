import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.config import ConfigError
from hashrig.config.sections.profit import Policy
from hashrig.profit import Quote
from hashrig.profit.policy.decision import Candidate, Position, decide
from tests.profit.helpers import make_config, make_market

POOLS = {"algorithm": "sha256d"}, {"algorithm": "groestl"}
DEFAULT, IDLING = Policy(), Policy(idle_at_loss=True)


def offers(*revenues, **figures):
    return [Candidate(i, f"p{i}", rate=1.0, price=price, **figures) for i, price in enumerate(revenues)]


def outcome(candidates, position=None, now=1000.0, policy=DEFAULT):
    decision = decide(candidates, position or Position(0, since=0), now, policy)
    return decision.action, decision.pool, decision.why


def test_net_profit():
    market = make_market(
        POOLS[0] | {"fee": "2%"}, feeds="yiimp", currency="USD", btc_price=50_000, electricity=0.1
    )
    market.observe("yiimp", [Quote("sha256", 1e-13)], 0)
    card = replace(market.candidate(0, 0), rate=1e9, accepted=0.95, power_cost=market.power_cost(250, 0))
    assert card.net == pytest.approx(5 * 0.98 * 0.95 - 6 * 0.1)


def test_electricity_by_time_of_day():
    tariff = {"23:00": 0.1, "7:30": 0.3}
    market = make_market(*POOLS, feeds="yiimp", currency="EUR", btc_price=1, electricity=tariff)
    clocks = [(3, 0), (7, 29), (7, 30), (22, 59), (23, 0)]
    costs = [market.power_cost(1000, time.mktime((2024, 1, 9, *clock, 0, 0, 0, -1))) for clock in clocks]
    assert costs == pytest.approx([2.4, 2.4, 7.2, 7.2, 2.4])


def test_a_switch_needs_the_margin_the_horizon_and_the_stay():
    assert outcome(offers(1, 1.06, switch_cost=100)) == ("switch", 1, "gain")
    assert outcome(offers(1, 1.04)) == ("stay", 0, "margin")
    assert outcome(offers(1, 1.04, power_cost=0.99)) == ("stay", 0, "margin")
    assert outcome(offers(1, 1.06, switch_cost=110)) == ("stay", 0, "horizon")
    assert outcome(offers(1, 2), now=299) == ("stay", 0, "minimum stay")


def test_a_pool_that_cannot_be_mined_is_left_at_once_and_never_chosen():
    candidates = offers(3, 1, 9, 2)
    candidates[0].obstacle = candidates[2].obstacle = "down"
    assert outcome(candidates, now=1) == ("switch", 3, "best")
    assert outcome(offers(1, obstacle="down")) == ("wait", None, "no pool")


def test_missing_prices_and_rates():
    assert outcome(offers(None, None), Position()) == ("priority", 0, "no price")
    assert outcome(offers(None, 5)) == ("stay", 0, "no price")
    assert outcome(offers(None, 5, unlisted=True)) == ("switch", 1, "best")
    assert outcome([*offers(1), Candidate(1, "new", price=1.0)]) == ("benchmark", 1, "no rate")


def test_idling_at_a_loss():
    idle = Position(idle=True, since=0)
    assert outcome(offers(1, 0.5, power_cost=2))[0] == "stay"
    assert outcome(offers(1, 0.5, power_cost=2), policy=IDLING)[0] == "idle"
    assert outcome(offers(1, power_cost=1.04), policy=IDLING)[0] == "stay"
    assert outcome(offers(1, power_cost=0.96), idle, policy=IDLING)[0] == "idle"
    assert outcome(offers(1, 2, power_cost=0.96), idle, policy=IDLING)[:2] == ("switch", 1)


def switches(polls, before=1.0):
    """The minutes at which the default policy switches, given the second pool's quotes. The first pays 1."""
    market, position, made = make_market(*POOLS, feeds="yiimp"), Position(0), []
    for minute, quote in enumerate([before] * 10 + polls, -10):
        second = {"unlisted": [], "unpriced": [Quote("groestl", None)]}.get(quote, [Quote("groestl", quote)])
        if quote is not None:
            market.observe("yiimp", [Quote("sha256d", 1.0), *second] * bool(quote), 60 * minute)
        candidates = [replace(market.candidate(i, 60 * minute), rate=1.0) for i in (0, 1)]
        decision = decide(candidates, position, 60 * minute, DEFAULT)
        position = position.after(decision, 60 * minute)
        made += [minute] * (decision.action != "stay")
    return made


@pytest.mark.parametrize(
    "polls",
    [
        ([2000.0] * 3 + [1.0]) * 5,
        [1.04, 0.96] * 30,
        [1.04] * 60 + [0.96] * 60,
        [0] * 60 + [1.0],
        [None] * 120 + [2000.0] * 3 + [1.0],
    ],
    ids=["spikes", "quick wobble", "slow wobble", "empty replies", "dead feed, then a spike"],
)
def test_what_causes_no_switch(polls):
    assert switches(polls) == []


def test_a_real_change_is_followed():
    assert switches([2.0] * 20) == [3]
    assert switches([1.1] * 20) == [1]


@pytest.mark.parametrize("before", ["unlisted", "unpriced"])
def test_a_coin_that_enters_with_a_spike_causes_no_switch(before):
    assert switches([2000.0] * 3 + [1.0] * 20, before) == []
    assert switches([2.0] * 20, before) == [3]


@pytest.mark.parametrize("rows", [[], [Quote("sha256d", None)]], ids=["delisted", "unpriced"])
def test_a_card_leaves_a_coin_that_a_live_feed_has_stopped_pricing(rows):
    def action(now):
        candidates = [replace(market.candidate(i, now), rate=1.0) for i in (0, 1)]
        return decide(candidates, Position(0), now, DEFAULT).action

    market = make_market(*POOLS, feeds="yiimp")
    market.observe("yiimp", [Quote("sha256d", 2.0), Quote("groestl", 1.0)], 0)
    market.observe("yiimp", [*rows, Quote("groestl", 1.0)], 900)
    assert action(900) == action(950) == "stay"
    market.observe("yiimp", [*rows, Quote("groestl", 1.0)], 960)
    assert action(960) == "switch"
    assert market.candidate(0, 960).source == "yiimp no longer has a price for it"

    market = make_market(*POOLS, feeds="yiimp")
    market.observe("yiimp", [*rows, Quote("groestl", 1.0)], 0)
    assert action(0) == "switch"


def test_a_quote_that_does_not_count_yet_is_explained():
    market = make_market(*POOLS, feeds="yiimp")
    market.observe("yiimp", [Quote("sha256d", 1.0)], 0)
    market.observe("yiimp", [Quote("sha256d", 2000.0), Quote("groestl", 5.0)], 60)
    assert [(c.price, c.source) for c in (market.candidate(0, 60), market.candidate(1, 60))] == [
        (1.0, "yiimp: a jump to 2000 times this price has lasted 1 of the 4 polls that it needs"),
        (None, "yiimp: its first price has lasted 1 of the 4 polls that it needs"),
    ]


def test_an_old_price_no_longer_counts():
    market = make_market(*POOLS, feeds=[{"kind": "yiimp", "max_age": "5m"}])
    market.observe("yiimp", [Quote("sha256d", 1.0)], 0)
    assert [market.candidate(0, now).price for now in (300, 301)] == [1.0, None]


@given(st.lists(st.none() | st.floats(1e-9, 1e9), min_size=1, max_size=5), st.floats(0, 10), st.booleans())
def test_a_card_settles_while_prices_stand(revenues, power, idle):
    candidates, policy = offers(*revenues, power_cost=power), Policy(min_stay=0, idle_at_loss=idle)
    position = Position(0).after(decide(candidates, Position(0), 0, policy), 0)
    assert position.after(decide(candidates, position, 1, policy), 1) == position


@pytest.mark.parametrize(
    ("profit", "complaint"),
    [
        ({}, "needs feeds"),
        ({"feeds": "whatomine"}, "did you mean 'whattomine'"),
        ({"feeds": "file"}, "needs a file or a url"),
        ({"feeds": ["yiimp", "yiimp"]}, "is taken"),
        ({"feeds": [{"kind": "yiimp", "interval": 5}]}, "60s or more"),
        ({"feeds": "yiimp", "interval": 5}, "60s or more"),
        ({"feeds": "yiimp", "interval": "soon"}, r"^[^\n]*profit.interval[^\n]*$"),
        ({"feeds": [{"kind": "yiimp", "url": "zpool"}]}, "expected an http"),
        ({"feeds": "yiimp", "electricity": 0.3}, "needs currency"),
        ({"feeds": "yiimp", "currency": "EUR"}, "needs btc_price"),
        ({"feeds": "yiimp", "electricity": {"25:00": 1}}, "00:00 to 23:59"),
        ({"feeds": "yiimp", "margin": "-1"}, "margin"),
    ],
)
def test_config_mistakes(profit, complaint):
    with pytest.raises(ConfigError, match=complaint):
        make_config(*POOLS, **profit)


def test_the_sections_interval_serves_every_source_that_has_none():
    feeds = ["yiimp", {"kind": "whattomine", "interval": "2m"}]
    money = {"currency": "eur", "btc_price": {"url": "http://127.0.0.1:1", "field": "eur"}}
    profit = make_config(POOLS[0] | {"feed": "nicehash"}, interval="5m", feeds=feeds, **money).profit
    assert [(source.interval, source.max_age) for source in (*profit.feeds, profit.btc_price)] == [
        (300, 4500),
        (120, 1800),
        (300, 4500),
        (300, 4500),
    ]


def test_a_feed_that_a_pool_names_is_the_only_one():
    assert [feed.kind for feed in make_config(POOLS[0] | {"feed": "NiceHash"}).profit.feeds] == ["nicehash"]


@pytest.mark.parametrize(("first", "true"), [(2000.0, 0.5), (1.3, 0.9), (0.001, 2.0)])
@pytest.mark.parametrize("polls", [1, 2, 3])
@pytest.mark.parametrize("policy", [DEFAULT, Policy(min_stay="1h")])
def test_a_wrong_first_price_costs_only_a_few_polls(first, true, polls, policy):
    market, position, wrong = make_market(*POOLS, feeds="yiimp"), Position(), 0
    for minute in range(30):
        quotes = [Quote("sha256d", 1.0), Quote("groestl", first if minute < polls else true)]
        market.observe("yiimp", quotes, now := 60 * minute)
        candidates = [replace(market.candidate(i, now), rate=1.0) for i in (0, 1)]
        position = position.after(decide(candidates, position, now, policy), now)
        wrong += position.pool != (true > 1)
    assert wrong == polls + (3 if first < true else 0)
