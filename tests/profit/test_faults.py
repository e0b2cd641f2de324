"""Whatever happens to a price file, a name server, the state folder or the clock, the rig mines and stops."""

import asyncio
import contextlib
import json
import os
import socket
import sqlite3
import threading

import psutil
import pytest

from hashrig.profit import FeedError
from hashrig.profit.prices.polling import pollers
from hashrig.testing.pool import LocalPool
from tests.mining.rig import Rig, entry, toy_environment, until
from tests.mining.toy import TOY
from tests.monitor.helpers import eventually
from tests.profit.helpers import REGISTRY, make_config, prices, set_clock_error
from tests.support import hashrig

pytestmark = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="a FIFO stands for a dead network share")


def poller(**feed):
    return pollers(make_config({"algorithm": "groestl"}, feeds=[{"kind": "file", **feed}]).profit, REGISTRY)[
        0
    ]


async def test_a_read_that_never_returns_costs_few_threads_and_the_feed_recovers(tmp_path):
    os.mkfifo(file := tmp_path / "prices")
    stuck, before = poller(file=file, timeout=0.01), set(threading.enumerate())
    for _ in range(100):
        with pytest.raises(FeedError, match="no whole reply"):
            await stuck.poll()
        await asyncio.sleep(0.002)
    lost = set(threading.enumerate()) - before
    assert len(lost) < 16
    assert all(thread.daemon for thread in lost)

    file.rename(tmp_path / "old")
    file.write_bytes(prices(groestl=1))

    async def try_again():
        with contextlib.suppress(FeedError):
            return await stuck.poll()

    assert (await eventually(try_again))[0].price == 1
    os.close(os.open(tmp_path / "old", os.O_RDWR))


async def test_a_name_server_that_never_answers_costs_one_thread(monkeypatch):
    released, threads = threading.Event(), []

    def look_up(*_, **__):
        threads.append(threading.current_thread())
        released.wait()
        raise socket.gaierror(socket.EAI_NONAME, "no such name")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    stuck = poller(url="http://feed.test/", timeout=0.02)
    try:
        for _ in range(10):
            with pytest.raises(FeedError, match="no whole reply"):
                await stuck.poll()
        assert [thread.daemon for thread in await until(lambda: threads)] == [True]
    finally:
        released.set()
        await stuck.close()


async def test_a_rig_keeps_its_history_through_a_wrong_clock_and_stops_with_its_files_hanging(tmp_path):
    async def explained():
        done = await asyncio.to_thread(hashrig, "profit", "explain", rig.file, "--json", env=env)
        assert json.loads(done.stdout)["running"], done.stderr
        with contextlib.closing(sqlite3.connect(history)) as database:
            return [
                set(database.execute(f"SELECT * FROM {name}")) for name in ("prices", "decisions", "shares")
            ]

    (file := tmp_path / "prices.json").write_bytes(prices(toy=1e-9))
    feed, history = {"kind": "file", "file": str(file), "interval": 0.1, "timeout": 1}, tmp_path / "history"
    profit = {"feeds": [feed | {"max_age": 600}], "benchmark_time": 0.2, "history_file": str(history)}
    env = {"HASHRIG_STATE_DIR": str(tmp_path / "state")}
    async with LocalPool(TOY, share_rate=10) as pool:
        rig = Rig(tmp_path, {"pools": [entry(pool)], "profit": profit}, env=env)
        env |= toy_environment(tmp_path)
        set_clock_error(tmp_path, 0)
        async with rig:
            await rig.until(lambda: rig.seen("decision", action="stay"))
            before, mark = await explained(), len(rig.events)
            assert all(before)
            for error in (365 * 86400, -365 * 86400, 0):
                set_clock_error(tmp_path, error)
                await rig.next("share accepted", 8)
            assert [old <= new for old, new in zip(before, await explained(), strict=True)] == [True] * 3
            assert not rig.seen("decision", mark)

            wal, began = history.with_name("history-wal"), asyncio.get_running_loop().time()
            sizes = set()
            for _ in range(5):
                await rig.next("share accepted", 4)
                sizes.add(wal.stat().st_size)
            assert len(sizes) <= 2 + (asyncio.get_running_loop().time() - began) // 120

            threads = psutil.Process(rig.process.pid).num_threads()
            for path in (file, *(tmp_path / "state" / "rates").glob("*.json")):
                os.mkfifo(tmp_path / "fifo")
                (tmp_path / "fifo").replace(path)
            await rig.next("the feed failed", reason="no whole reply within 1 s")
            rig.reload({"pools": [entry(pool)], "profit": profit})
            await rig.next("config reloaded")
            await rig.next("share accepted", 15)
            assert psutil.Process(rig.process.pid).num_threads() < threads + 10
            await asyncio.wait_for(rig.stop(pool), 60)
