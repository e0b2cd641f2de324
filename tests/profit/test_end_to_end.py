"""`hashrig run` with local pools and a local feed."""

import asyncio
import contextlib
import json
import signal
import sqlite3

import psutil
import pytest

from hashrig.testing.pool import LocalPool
from tests.mining.rig import TWO_DEVICES, Rig, entry, labelled
from tests.mining.toy import TOY, TOY_DAG
from tests.profit.helpers import FeedServer, prices
from tests.support import hashrig

QUICK = {"min_stay": 0, "smoothing": 0, "benchmark_time": 0.5}
TARGET = 2**256 // 20_000


def config(pools, feed, **profit):
    return {
        "pools": [entry(pool, name=pool.algorithm.name) for pool in pools],
        "profit": {
            "feeds": [{"kind": "file", "url": feed.url, "interval": 0.1, "max_age": 600}],
            **QUICK,
            **profit,
        },
    }


def local_pools(stack, *names):
    pools = (LocalPool(name, target=TARGET, share_rate=4, version_mask=0) for name in names)
    return asyncio.gather(*map(stack.enter_async_context, pools))


async def command(rig, env, *arguments):
    done = await asyncio.to_thread(hashrig, "profit", *arguments, rig.file, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def env(tmp_path):
    return {"HASHRIG_STATE_DIR": str(tmp_path / "state")}


async def test_two_devices_choose_differently_and_follow_a_price_change(tmp_path, env):
    env |= TWO_DEVICES
    async with contextlib.AsyncExitStack() as stack:
        pools = await local_pools(stack, "sha256d", "groestl")
        feed = await stack.enter_async_context(FeedServer(prices(sha256d=1e-9, groestl=1e-18)))
        settings = config(pools, feed, min_stay=1) | {"devices": [0, 1]}
        async with Rig(tmp_path, settings, env=env, toy=False) as rig:
            first, second = await rig.devices(2)
            await rig.until(lambda: len(rig.seen("rate measured")) == 4)
            await rig.stop(*pools)

        # The two CPU devices are twins, so the second is given the stored rates of a different card.
        files = sorted((tmp_path / "state" / "rates").glob("*.json"))
        assert [json.loads(file.read_text())["rate"] > 100 for file in files] == [True] * 4
        for file in files:
            file.write_text(json.dumps({"version": 1, "rate": 1e6}))
        files[0].write_text(json.dumps({"version": 1, "rate": 1e9}))
        feed.body = prices(sha256d=1e-9, groestl=3e-11)
        settings["profit"]["history_file"] = str(history := tmp_path / "history.sqlite")
        async with Rig(tmp_path, settings, env=env, toy=False) as rig:
            strong = (await rig.next("share accepted", pool="groestl"))["device"]
            (weak,) = {first, second} - {strong}
            await rig.mines(weak, pool="sha256d")
            assert not rig.seen("decision", device=weak, pool="groestl")
            assert not rig.seen("rate measured")

            mark = len(rig.events)
            feed.script = [prices(sha256d=1e-9, groestl=6e-8)] * 3 + [b""]
            await feed.polls(9)
            assert not rig.seen("decision", mark, action="switch")

            feed.body = prices(sha256d=1e-9, groestl=2e-9)
            await rig.mines(weak, strong, pool="groestl")
            (switch,) = rig.seen("switched", mark)
            assert (switch["device"], switch["was"], switch["algorithm"]) == (weak, "sha256d", "groestl")
            assert len(rig.seen("worker started")) == 2

            explained = json.loads(await command(rig, env, "explain", "--json"))
            assert explained["running"]
            assert [device["decision"]["pool"] for device in explained["devices"]] == [1, 1]
            revenues = sorted(c["revenue"] for device in explained["devices"] for c in device["candidates"])
            assert revenues == pytest.approx([1e-3, 1e-3, 2e-3, 2], rel=0.1)

            await pools[1].__aexit__(None, None, None)
            await rig.mines(weak, strong, pool="sha256d")
            await rig.until(lambda: any("ruled out (down" in e["reason"] for e in rig.seen("decision")))
            rig.process.send_signal(signal.SIGKILL)
            await rig.ended()

    with contextlib.closing(sqlite3.connect(history)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        mined = database.execute("SELECT DISTINCT pool FROM shares WHERE outcome = 'accepted'").fetchall()
        assert sorted(mined) == [("groestl",), ("sha256d",)]
        assert database.execute("SELECT count(*) FROM decisions WHERE action = 'switch'").fetchone()[0] >= 1
    replayed = await command(rig, env, "replay", "--set", "margin=2%")
    assert replayed.count("recorded prices") == replayed.count("Earned beyond never switching") == 2


def test_explain_does_not_take_a_small_datasets_rate_for_the_real_one(tmp_path, env):
    (tmp_path / "prices.json").write_bytes(prices(ethash=1e-9))
    (file := tmp_path / "rig.yaml").write_text(
        "pools: [{url: '127.0.0.1:1', algorithm: ethash, user: w}]\n"
        "devices: [cpu]\n"
        "profit: {feeds: [{kind: file, file: prices.json}]}\n"
    )
    done = hashrig("profit", "explain", file, env=env)
    assert "its rate is not known yet" in done.stdout, done.stderr
    assert not list((tmp_path / "state").glob("rates/*"))


async def test_a_dry_run_only_logs_and_a_reload_then_acts_and_idles(tmp_path, env):
    async with contextlib.AsyncExitStack() as stack:
        pools = await local_pools(stack, "sha256d", "groestl")
        feed = await stack.enter_async_context(FeedServer(prices(sha256d=1e-15, groestl=1e-9)))
        rig = Rig(tmp_path, config(pools, feed, dry_run=True), env=env, toy=False)
        text = await command(rig, env, "explain")
        assert "not running" in text
        assert "Dry run: Mine groestl: it earns the most." in text
        async with rig:
            await rig.until(lambda: rig.seen("dry run decision", pool="groestl"))
            await rig.next("share accepted", 2, pool="sha256d")
            assert pools[1].connections == 0

            rig.reload(config(pools, feed))
            await rig.next("share accepted", pool="groestl")
            assert rig.seen("switched", was="sha256d")

            money = {"currency": "eur", "btc_price": 1, "watts": 100, "idle_at_loss": True}
            rig.reload(config(pools, feed, electricity=1000, **money))
            await rig.next("decision", action="idle")
            await feed.polls(15)
            mark = len(rig.events)
            await feed.polls(10)
            assert not rig.seen("share", mark)

            rig.reload({"pools": config(pools, feed)["pools"]})
            await rig.next("share accepted", pool="sha256d")
            totals = await rig.stop(*pools)
    assert all("stopped" in reason for reason in totals["reasons"])


@pytest.mark.parametrize("switches", [6, pytest.param(100, marks=pytest.mark.full)])
async def test_one_card_keeps_switching_while_the_dataset_does_not_fit_the_other(tmp_path, env, switches):
    async with (
        LocalPool(TOY, share_rate=10) as plain,
        LocalPool(TOY_DAG, share_rate=10) as large,
        FeedServer(prices(toy=1e-9, toydag=1e-3)) as feed,
    ):
        settings = config([plain, large], feed) | {
            "devices": [{**e, "enabled": True} for e in labelled("a", "tiny")]
        }
        async with Rig(tmp_path, settings, env=env | TWO_DEVICES) as rig:
            roomy, tiny = await rig.devices(2)
            await rig.until(lambda: rig.seen("the device cannot mine", device=tiny))
            await rig.until(lambda: len(rig.seen("rate measured")) == 3)
            await rig.mines(roomy, pool="toydag")
            await rig.mines(tiny, pool="toy")
            mark, worker = len(rig.events), psutil.Process(rig.worker(roomy))
            memory = worker.memory_info().rss
            for name, price in [("toy", 1e-15), ("toydag", 1e-3)] * (switches // 2):
                feed.body = prices(toy=1e-9, toydag=price)
                await rig.next("switched", device=roomy, algorithm=name)
            # On a CPU, the device's memory is the worker's, and each toydag holds a cache of 1 MiB.
            assert worker.memory_info().rss - memory < 20 << 20
            assert [e["device"] for e in rig.seen("self-test passed", mark)] == [roomy] * switches
            assert len(rig.seen("worker started")) == 2
            assert len(rig.seen("self-test passed", device=tiny)) == 1
            assert not rig.seen("share dropped", mark)
            await rig.stop(plain, large)
