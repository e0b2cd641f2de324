"""A card's state machine, with no process and no clock."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.algorithm.registry import installed_plugins
from hashrig.config import DeviceSettings, PoolConfig, config_from_values
from hashrig.mining.assignment import Assigner
from hashrig.mining.cards.exclusions import FIRST_EXCLUSION
from hashrig.mining.cards.state import TRANSITIONS, CardState, Event, Failure, Phase
from hashrig.pools import FixedHeader, Job

POOLS = [
    {"url": f"127.0.0.1:{port}", "algorithm": name, "user": "w"}
    for port, name in enumerate(("sha256d", "groestl", "sha256d"), 1)
]
CONFIG = config_from_values({"pools": POOLS}, installed_plugins())


def card(*events, **settings):
    state = CardState(Assigner(CONFIG, DeviceSettings(**settings)))
    for event in events:
        state.handle(event)
    state.rank_pools(0)
    return state


def ready():
    return card(Event.WORKER_STARTED, Event.LOAD_PROGRESSED, Event.SELF_TEST_PASSED)


def job(state, pool):
    return state.assigner.make(pool, Job("1", FixedHeader(bytes(76)), 1, origin=pool))


def test_the_states_of_a_start_a_failure_and_a_stop():
    state = card()
    assert state.shown(0, 0) == ("waiting", "no pool has a job")
    state.assign(job(state, 0))
    for event, detail, shown in [
        (Event.WORKER_STARTED, "", ("starting", "")),
        (Event.LOAD_PROGRESSED, "dataset 50%", ("loading", "dataset 50%")),
        (Event.SELF_TEST_PASSED, "", ("mining", "")),
        (Event.WORKER_FAILED, "it crashed", ("restarting", "it crashed")),
        (Event.WORKER_STARTED, "", ("starting", "")),
        (Event.STOP, "", ("stopped", "")),
        (Event.WORKER_FAILED, "it was killed", ("stopped", "")),
    ]:
        state.handle(event, detail)
        assert state.shown(1, 0) == shown


@given(st.data())
def test_a_card_is_ready_only_straight_after_a_self_test(data):
    state = card()
    for _ in range(12):
        state.handle(event := data.draw(st.sampled_from(list(TRANSITIONS[state.phase]))))
        assert (state.phase is Phase.READY) == (event is Event.SELF_TEST_PASSED)


def test_a_card_mines_again_only_when_every_pause_has_ended():
    state = ready()
    state.assign(job(state, 0))
    state.set_pause("heat", True)
    state.set_pause("operator", True)
    state.prefer(())
    for cause, words in ("operator", "by the operator"), ("heat", "too hot"):
        assert state.shown(0, 0) == ("paused", words)
        state.set_pause(cause, False)
    assert state.pause == "loss"
    state.prefer(None)
    assert state.shown(1, 0) == ("mining", "")


def test_pools_are_ranked_by_preference_and_left_out_for_a_while():
    state = card()
    state.prefer((CONFIG.pools[2], CONFIG.pools[1]))
    assert state.rank_pools(0) == [2, 1, 0]
    state.exclusions.add("sha256d", "it does not build", 0)
    assert state.rank_pools(1) == [1]
    state.exclusions.add(1, "it does not fit", 0)
    assert state.rank_pools(1) == []
    assert state.shown(0, 1) == ("parked", "it does not build; it does not fit")
    assert state.rank_pools(FIRST_EXCLUSION) == [2, 1, 0]
    assert card(algorithm="groestl").pools == [1]


def test_the_old_pool_is_mined_until_the_next_kernel_is_loaded():
    state = ready()
    old, new = job(state, 0), job(state, 1)
    for loaded, wanted in (False, (old, new)), (False, (old, new)), (True, (new, None)):
        state.next_is_loaded = loaded
        state.assign(new, old)
        assert (state.assignment, state.next) == wanted


@pytest.mark.parametrize("case", ["same kernel", "old pool gone", "paused", "nothing loaded"])
def test_a_change_is_made_at_once_where_waiting_gains_nothing(case):
    state = card() if case == "nothing loaded" else ready()
    state.set_pause("heat", case == "paused")
    new = job(state, 2 if case == "same kernel" else 1)
    state.assign(new, None if case == "old pool gone" else job(state, 0))
    assert (state.assignment, state.next) == (new, None)


@pytest.mark.parametrize(
    ("kind", "remedies"),
    [
        ("broken", ["restart"] * 5 + ["leave the algorithm"]),
        ("unusable", ["restart", "leave the algorithm"]),
        ("unfit", ["restart", "leave the pool"]),
        ("wrong", ["retest", "leave the algorithm"]),
    ],
)
def test_what_follows_workers_that_never_hash(kind, remedies):
    state = card()
    assert [state.fail(Failure(kind, "", job(state, 0)), False, 0) for _ in remedies] == remedies


def test_sound_work_between_failures_earns_another_try():
    state = card()
    assert {state.fail(Failure("broken", "", job(state, 0)), True, 0) for _ in range(20)} == {"restart"}
    wrong = [state.fail(Failure("wrong", "", job(state, 0)), True, seconds) for seconds in (0, 601, 700)]
    assert wrong == ["retest", "retest", "leave the algorithm"]


def test_ranking_many_pools_does_not_compare_each_with_each(monkeypatch):
    entries = [POOLS[0] | {"user": f"w{number}"} for number in range(200)]
    config, equal, compared = (
        config_from_values({"pools": entries}, installed_plugins()),
        PoolConfig.__eq__,
        [],
    )
    monkeypatch.setattr(PoolConfig, "__eq__", lambda *pair: compared.append(1) or equal(*pair))
    state = CardState(Assigner(config, DeviceSettings()))
    state.prefer(config.pools[:0:-1])
    for _ in range(10):
        assert state.rank_pools(0) == list(range(199, -1, -1))
    assert len(compared) <= 200


@pytest.mark.parametrize(("kind", "retries"), [("wrong", 0), ("broken", 5)])
def test_stock_clocks_are_tried_before_an_algorithm_is_left(kind, retries):
    state = card()
    failure = Failure(kind, "", job(state, 0))
    remedies = [state.fail(failure, False, 0, clocked=True) for _ in range(retries + 2)]
    assert remedies == [*["restart"] * retries, "stock clocks", "restart" if retries else "retest"]
    assert state.at_stock == {"sha256d"}
