"""Health, the reason for each card's choice, the causes of lost shares, and the history."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.config import DeviceSettings
from hashrig.devices.hardware.sensors import Reading
from hashrig.mining.shares.ledger import ShareRecord, Tally
from hashrig.mining.snapshot import DeviceStatus, PoolOptions, PoolStatus, Shares
from hashrig.monitor.servers.metrics import CAUSES, share_labels
from hashrig.monitor.status import model as status
from hashrig.monitor.status.choice import explain
from hashrig.monitor.status.health import judge
from hashrig.monitor.status.incidents import RECENT, Incidents
from hashrig.monitor.status.timeline import MOST_POINTS, Timeline
from hashrig.pools.protocol.job import Outcome
from hashrig.profit.accounts import Accounts
from hashrig.profit.history.earnings import Earned
from hashrig.profit.policy.decision import Candidate, Decision, Evaluation

NONE = Shares(0, 0, 0, 0, {})
CARD = DeviceStatus(
    "card", 0, "A card", "mining", "", 1, "sha256d", "a", 100.0, {}, NONE, 0, 0, Reading(), None
)
POOLS = [PoolStatus(name, "sha256d", "ready", "", 1, None, NONE) for name in "ab"]
SOUND = {0: "", 1: ""}


def choice(pool=0, obstacles=SOUND, evaluation=None, pinned=None, **changes):
    options = PoolOptions(None, DeviceSettings(algorithm=pinned), pool, False, obstacles, {})
    return explain(replace(CARD, options=options, **changes), POOLS, evaluation, None, str)


def evaluation(dry_run):
    candidates = [Candidate(0, "a", rate=10, price=1), Candidate(1, "b", rate=10, price=2, power_cost=3)]
    return Evaluation(
        0, "card", Decision("switch", 1, "best", "Mine b: it earns the most."), candidates, dry_run, ""
    )


@pytest.mark.parametrize(
    ("situation", "rule", "words"),
    [
        ({}, "priority", "Mine a: it is first in order of priority."),
        ({"pool": 1, "obstacles": {1: ""}, "pinned": "sha256d"}, "priority", "sets this card to sha256d"),
        ({"pool": 1, "obstacles": {0: "down: refused", 1: ""}}, "failover", "from a (down: refused)."),
        ({"pool": 1}, "failover", "until a, which comes before it, is ready"),
        ({"pool": None, "obstacles": {0: "down: x", 1: "down: y"}}, "waiting", "a (down: x); b (down: y)"),
        ({"pool": None}, "starting", "first job"),
        ({"state": "parked", "detail": "it needs 5 GiB"}, "parked", "it needs 5 GiB"),
        ({"state": "paused", "pause": "heat", "evaluation": evaluation(False)}, "too_hot", "too hot"),
        ({"state": "paused", "pause": "loss", "detail": "it would mine at a loss"}, "profit", "at a loss"),
        ({"pool": 1, "evaluation": evaluation(False)}, "profit", "Mine b: it earns the most."),
    ],
)
def test_why_a_card_mines_what_it_does(situation, rule, words):
    assert (found := choice(**situation)).rule == rule
    assert words in found.sentence


def test_a_dry_run_is_told_apart_from_what_is_done():
    found = choice(evaluation=evaluation(True))
    assert (found.rule, found.dry_run) == ("priority", "Mine b: it earns the most.")
    assert [(c.chosen, c.net) for c in found.candidates] == [(True, 10), (False, 17)]


def health(*cards, incidents=None, outcomes=(), now=0.0, pool_state="ready"):
    devices = []
    for changes in cards:
        card = replace(CARD, **changes)
        fields = {key: getattr(card, key) for key in ("id", "index", "name", "state", "detail", "rate")}
        devices.append(status.Device(**fields, hashes=1, choice=choice(**changes)))
    pools = [status.Pool(name="a", url="", algorithm="", state=pool_state)]
    found = judge(devices, pools, incidents or Incidents(), outcomes, now, str)
    return found.level, [problem.code for problem in found.problems]


def test_the_health_of_cards():
    assert health({}) == health({"state": "loading"}) == ("ok", [])
    assert health({"state": "paused", "pause": "operator"}) == ("warning", ["paused"])
    assert health({}, {"state": "restarting"}) == ("warning", ["device_restarted"])
    assert health({}, {"state": "parked"}) == ("critical", ["device_parked"])
    assert health({"state": "waiting"}, pool_state="down") == ("critical", ["not_mining", "pool_down"])


def test_faults_count_for_a_while():
    incidents = Incidents()
    incidents.watch(replace(CARD, hardware_errors=1, restarts=1), 5)
    assert health({}, incidents=incidents, now=6) == ("warning", ["device_restarted", "hardware_errors"])
    assert health({"state": "loading"}, incidents=incidents, now=6)[0] == "critical"
    assert health({"rate": 0}, incidents=incidents, now=6)[0] == "warning"
    assert health({}, incidents=incidents, now=6 + RECENT) == ("ok", [])
    assert health({"rate": 0}, incidents=incidents, now=6 + RECENT) == (
        "critical",
        ["not_mining", "device_stalled"],
    )


@pytest.mark.parametrize(
    ("kinds", "codes"),
    [("a" * 95 + "ra" * 4, []), ("ra" * 5, ["shares_lost"]), ("a" * 99 + "r" * 5, ["shares_refused"])],
)
def test_the_health_of_shares(kinds, codes):
    outcomes = [(0, Outcome("accepted" if kind == "a" else "rejected")) for kind in kinds][-100:]
    assert health({}, outcomes=outcomes)[1] == codes
    assert health({}, outcomes=outcomes, now=RECENT)[1] == []


def test_the_usual_reasons_have_their_causes():
    for kind, reason, cause in (
        ("rejected", "Job not found", "stale"),
        ("rejected", "low difficulty share of 0.0123", "low_difficulty"),
        ("rejected", "Duplicate share", "duplicate"),
        ("rejected", "Unauthorized worker", "unauthorized"),
    ):
        assert share_labels(kind, Outcome(kind, reason).cause) == (kind, cause)


@given(st.sampled_from(["accepted", "rejected", "dropped"]), st.text(), st.booleans())
def test_no_reason_makes_a_new_label(kind, reason, stale):
    tally = Tally()
    tally.settle(ShareRecord("card", "a", "a", "x", 1, 1), Outcome(kind, reason, stale=stale))
    (counted,) = tally.shares().causes
    assert share_labels(*counted) in CAUSES


def test_the_history_follows_a_switch_and_a_pause():
    timeline = Timeline()
    for second in range(1, 9):
        algorithm, rate = ("sha256d", 100) if second <= 4 else ("groestl", 0 if second > 6 else 7)
        timeline.accept(algorithm, 400 * (second == 3))
        timeline.sample([replace(CARD, algorithm=algorithm, rate=rate)] * 2, second)
    history = timeline.history(1000)
    assert history.times == [1002, 1004, 1006, 1008]
    assert [(series.algorithm, series.rate, series.share_rate) for series in history.series] == [
        ("groestl", [None, None, 14, 0], [None, None, 0, 0]),
        ("sha256d", [200, 200, None, None], [0, 100, None, None]),
    ]
    assert (timeline.average(4), timeline.average(60)) == (7, 103.5)


def test_the_history_keeps_a_day_in_a_bounded_number_of_points():
    timeline = Timeline()
    for second in range(2, 2 * 86400, 2):
        timeline.accept("sha256d", 180)
        timeline.sample([CARD], second)
    history = timeline.history(0)
    (series,) = history.series
    assert (len(history.times), history.interval) == (MOST_POINTS, 128)
    assert history.times[-1] - history.times[0] == 86400 - 128
    assert (set(series.rate), set(series.share_rate)) == ({100}, {90})


def test_a_paused_card_does_not_hide_that_the_others_do_not_mine():
    paused, waiting = {"state": "paused", "pause": "operator"}, {"state": "waiting"}
    assert health(paused, waiting, pool_state="down") == ("critical", ["not_mining", "pool_down", "paused"])
    assert health({"state": "paused", "pause": "loss"}, waiting) == ("critical", ["not_mining"])
    assert health(paused, paused, pool_state="down")[0] == health(paused, {})[0] == "warning"


def test_a_pool_that_is_no_longer_tried_keeps_its_last_known_state():
    incidents = Incidents()
    for now, state in enumerate(("idle", "connecting", "down", "down", "idle", "connecting")):
        incidents.watch_pool(
            replace(POOLS[0], state=state, reason="refused" * (state == "down")), "entry", now
        )
    known = incidents.pools["a"]
    assert (known.state, known.reason, known.since) == ("down", "refused", 2)
    incidents.watch_pool(replace(POOLS[0], state="idle"), "another entry", 9)
    assert incidents.pools["a"].state is None


def test_the_income_is_a_days_net_by_the_estimate_and_by_shares():
    timeline, second = Timeline(), Earned(expected=5 / 86400, accepted=4 / 86400, power_cost=6 / 86400)
    accounts = Accounts(print)
    for uptime in range(1, 9):
        if uptime != 4:  # The accounts lag behind, which must not show as a dip and a peak.
            for _ in range(round(accounts.counted_until), min(uptime, 6)):
                accounts.this_run["EUR"] += second
            accounts.counted_until = uptime
        timeline.sample([CARD], uptime, accounts)
    income = timeline.history(0, "EUR").income
    assert (income.net, income.share_net) == ([None, -1, -1, None], [None, -2, -2, None])
    assert timeline.history(0, "USD").income.net == [None] * 4
