"""What the API says of money and health when prices move and pools fail, on one real rig with two cards."""

import contextlib

import pytest
import structlog

from hashrig.algorithm.work import expected_hashes
from hashrig.monitor.status import observer
from hashrig.testing.pool import LocalPool
from tests.mining.rig import TWO_DEVICES, entry
from tests.monitor.helpers import eventually, watched
from tests.profit.helpers import FeedServer, prices


async def test_money_and_health_are_told_as_they_are(tmp_path, monkeypatch):
    for name, value in {**TWO_DEVICES, "HASHRIG_STATE_DIR": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(observer, "SILENT_AFTER", 1.0)
    async with contextlib.AsyncExitStack() as stack:
        enter, options = stack.enter_async_context, {"target": 2**256 // 20_000, "share_rate": 8}
        best, second, unpriced = [
            await enter(LocalPool(n, **options)) for n in ("sha256d", "sha256d", "groestl")
        ]
        feed = await enter(FeedServer(prices(sha256d=1e-9, qhash=1e-9)))
        source = {"kind": "file", "url": feed.url, "interval": 0.05, "max_age": 600, "timeout": 600}
        money = {"currency": "EUR", "btc_price": 1000, "watts": 100, "min_stay": 0, "benchmark_time": 0.2}
        values = {
            "pools": [entry(best, name="best"), entry(second, name="second", fee=50), entry(unpriced)],
            "devices": [{"select": 0, "algorithm": "sha256d"}, {"select": 1, "algorithm": "groestl"}],
            "profit": {"feeds": [source], **money},
        }
        rig = await enter(watched(values, mining=True))

        await _totals_count_the_card_without_a_price(rig)
        await _income_is_held_to_account_and_coins_are_ranked(rig, best)
        await _a_stalled_card_is_not_counted_as_mining(rig)
        await _a_jump_shows_while_it_waits(rig, feed)
        await _a_pool_that_hangs_is_silent_and_its_lost_shares_are_one_event(rig, best)
        await _the_best_pool_is_said_to_be_down(rig)
        await _one_paused_card_does_not_excuse_the_other(rig, second, unpriced)
        await _an_idle_card_says_when_it_will_start(rig, best, second)


async def _totals_count_the_card_without_a_price(rig):
    status = await rig.status(lambda now: now.totals.earnings and now.totals.mining == 2)
    assert status.totals.unpriced == 1
    assert status.totals.earnings == status.devices[0].earnings


async def _income_is_held_to_account_and_coins_are_ranked(rig, best):
    def some_shares(answer):
        return len(days := answer.json["days"]) == 2 and days[0]["shares"] > 3

    income = (await eventually(lambda: rig.get("/api/v1/income"), some_shares)).json
    priced, unpriced = income["days"]
    (ranking,) = income["rankings"]
    mined, unmeasured = ranking["coins"]
    assert priced["expected"] == pytest.approx(mined["rate"] * 1e-6 * priced["seconds"] / 86400, rel=0.05)
    worth = [expected_hashes(share.job.target) * 1e-6 / 86400 for share in best.shares]
    assert 0.999 * min(worth) <= priced["accepted"] / priced["shares"] <= 1.001 * max(worth)
    assert (unpriced["expected"], unpriced["accepted"], unpriced["unpriced_seconds"] > 0) == (0, 0, True)
    assert (len(ranking["devices"]), mined["pools"]) == (2, ["best", "second"])
    assert mined["break_even"] == pytest.approx(mined["rate"] * 1e-6 / 2.4)
    assert (unmeasured["algorithm"], "profit rank" in unmeasured["left_out"]) == ("qhash", True)
    assert (await rig.get("/api/v1/history")).json["income"]["currency"] == "EUR"


async def _a_stalled_card_is_not_counted_as_mining(rig):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(observer, "is_stalled", lambda device, *_: device.index == 0)
        status = await rig.status(lambda now: now.totals.mining == 1 and now.devices[0].state == "mining")
    assert (status.pools[0].devices, status.totals.earnings) == (0, None)


async def _a_jump_shows_while_it_waits(rig, feed):
    await feed.polls(4)
    feed.script = [prices(sha256d=1.5e-9), None]
    status = await rig.status(lambda now: now.devices[0].choice.candidates[0].pending_price)
    assert [(c.price, c.pending_price, c.fee) for c in status.devices[0].choice.candidates] == [
        pytest.approx((1e-6, 1.5e-6, fee)) for fee in (0, 0.5)
    ]
    assert status.devices[0].choice.candidates[0].price_age > 0


async def _a_pool_that_hangs_is_silent_and_its_lost_shares_are_one_event(rig, best):
    best.faults.silent = True
    status = await rig.status(lambda now: now.pools[0].silent_since and now.pools[0].shares.pending > 2)
    pool = status.pools[0]
    assert (pool.state, pool.known_state) == ("ready", "ready")
    assert pool.known_since <= pool.last_heard <= pool.silent_since <= status.time - 0.99
    assert "pool_silent" in [problem.code for problem in status.health.problems]

    best.faults.silent, best.faults.refuse_connections = False, True
    best.drop_connections()
    structlog.get_logger().info("nested", values={"a": ["b", {"c": 1}]})
    status = await rig.status(lambda now: now.pools[0].state == "down" and now.pools[1].shares.accepted)
    (dropped,) = [event for event in status.events if "dropped" in event.text]
    assert dropped.text == f"{status.pools[0].shares.dropped} shares dropped"
    assert dropped.fields["pool"] == "best"
    assert [event.fields for event in status.events if event.text == "nested"] == [{"values": "a: b; c: 1"}]
    assert status.pools[0].silent_since is None


async def _the_best_pool_is_said_to_be_down(rig):
    status = await rig.status(lambda now: now.devices[0].choice.sentence.startswith("Stay on second"))
    assert "best would earn more but is ruled out (down: " in status.devices[0].choice.sentence
    assert "earns the most" not in status.devices[0].choice.sentence


async def _one_paused_card_does_not_excuse_the_other(rig, *pools):
    await rig.post("pause?device=1")
    assert (await rig.get("/healthz")).status == 200
    for pool in pools:
        pool.faults.refuse_connections = True
        pool.drop_connections()
    answer = await eventually(lambda: rig.get("/healthz"), lambda answer: answer.status == 503)
    assert answer.json["problems"][0]["code"] == "not_mining"


async def _an_idle_card_says_when_it_will_start(rig, best, second):
    best.faults.refuse_connections = second.faults.refuse_connections = False
    rig.values["pools"][0]["timeout"] = 100  # A changed entry is a new pool, which is tried at once.
    rig.values["profit"] |= {"electricity": 1000, "idle_at_loss": True}
    rig.reload()
    status = await rig.status(
        lambda now: now.totals.idle and "price at best" in now.devices[0].choice.sentence
    )
    choice = status.devices[0].choice
    assert choice.sentence.startswith("Idle: power costs more than any pool pays. It starts when")
    assert f"which pays {2400 / 0.95:.4g} EUR a day" in choice.sentence
    assert choice.sentence.endswith(f"under {choice.candidates[0].revenue * 0.95 / 2.4:.3g} EUR.")
