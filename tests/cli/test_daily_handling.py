"""The log file, `status`, `pause`, `resume` and the schedule, on a running miner."""

import asyncio
import json
import os
import select
import signal
import socket
import stat
import sys
import time

import pytest
import structlog

from hashrig.cli.control.sockets import address_of
from hashrig.cli.mining.log_file import LogFile
from hashrig.config.sections.log import LogConfig
from hashrig.logs import logging_to
from hashrig.testing.pool import LocalPool
from tests.mining.rig import DEADLINE, Rig, entry
from tests.support import hashrig

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Unix sockets and signals")


@pytest.fixture
async def pool():
    async with LocalPool("sha256d", difficulty=0.00002) as pool:
        yield pool


@pytest.fixture
def state(tmp_path, monkeypatch):
    """A state folder whose name is too long for a socket's address."""
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(folder := tmp_path / ("state" * 20)))
    return folder


async def command(*arguments, status=0):
    done = await asyncio.to_thread(hashrig, *arguments)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


async def stands_still(pool):
    """Whether the card stays paused and the pool gets no share, once none is on its way."""
    async with asyncio.timeout(DEADLINE):
        while json.loads(await command("status", "--json"))["totals"]["shares"]["pending"]:
            pass
    before = pool.accepted
    await asyncio.sleep(0.7)
    (card,) = json.loads(await command("status", "--json"))["devices"]
    return (card["state"], pool.accepted) == ("paused", before)


def send(path, data):
    with socket.socket(socket.AF_UNIX) as channel, address_of(path) as address:
        channel.connect(address)
        channel.sendall(data)
        return json.loads(channel.recv(1000))


async def test_status_pause_and_resume_need_no_api(tmp_path, pool, state):
    assert "no miner of this user is running" in await command("status", status=1)
    assert not state.exists()
    (state / "control").mkdir(0o777, parents=True)
    with socket.socket(socket.AF_UNIX) as abandoned, address_of(state / "control" / "1-0.sock") as address:
        abandoned.bind(address)
    async with Rig(
        tmp_path, {"rig": "shed\u202e", "pools": [entry(pool, password="hunter2")]}, toy=False
    ) as rig:
        await rig.next("share accepted")
        (channel,) = (state / "control").iterdir()
        assert [stat.S_IMODE(path.stat().st_mode) for path in (channel.parent, channel)] == [0o700, 0o600]
        for junk in (
            b"GET / HTTP/1.0\n",
            b"[" * 4000 + b"\n",
            b"x" * 5000,
            b'{"command": "pause", "device": 0}\n',
        ):
            assert "error" in await asyncio.to_thread(send, channel, junk)
        table = await command("status")
        assert table.startswith("shed\\u202e: ")
        assert all(word in table for word in ("mining", "sha256d", f"127.0.0.1:{pool.port}"))
        assert "there is no card '7'; the rig has 0 (" in await command("pause", "-d", 7, status=1)

        assert "paused: by the operator" in await command("pause")
        assert await stands_still(pool)
        text = await command("status", "--json", "--rig", rig.process.pid)
        assert (json.loads(text)["paused"], "hunter2" in text) == (True, False)
        assert "paused" not in await command("resume", "--device", 0)
        await rig.next("share accepted")
        assert not rig.seen("api listening")
        await rig.stop(pool)
    assert not channel.exists()


@pytest.mark.full
async def test_two_miners_are_told_apart_and_a_killed_one_is_passed_over(tmp_path, pool, state):
    for name in "ab":
        (tmp_path / name).mkdir()
    a, b = (Rig(tmp_path / name, {"rig": name, "pools": [entry(pool)]}, toy=False) for name in "ab")
    async with a, b:
        await a.until(lambda: a.seen("share accepted") and b.seen("share accepted"))
        assert "choose one with --rig" in await command("pause", "-d", 0, status=1)
        assert (await command("pause", "--rig", "b")).startswith("b, card 0")
        assert (await command("status")).count("paused: by the operator") == 1
        b.process.send_signal(signal.SIGKILL)
        await b.ended()
        assert json.loads(await command("status", "--json"))["rig"] == "a"


async def test_it_mines_only_within_its_schedule_in_local_time(tmp_path, pool, state):
    hour = time.gmtime().tm_hour

    def hours_around(offset):
        return {
            "pools": [entry(pool)],
            "schedule": f"{(hour + offset - 1) % 24}:00-{(hour + offset + 2) % 24}:00",
        }

    async with Rig(tmp_path, hours_around(0), env={"TZ": "EAST-9"}, toy=False) as rig:
        await rig.until(lambda: rig.seen("outside the schedule") and pool.logins)
        assert "paused: outside its schedule" in await command("resume")
        status = json.loads(await command("status", "--json"))
        assert status["devices"][0]["choice"]["rule"] == "schedule"
        assert not {"paused", "not_mining", "starting"} & {p["code"] for p in status["health"]["problems"]}
        assert not pool.accepted
        rig.reload(hours_around(9))
        await rig.next("share accepted")
        rig.reload(hours_around(0))
        await rig.next("outside the schedule")
        assert await stands_still(pool)
        await rig.stop(pool)


async def test_the_log_file_is_rotated_follows_a_reload_and_never_holds_up_mining(tmp_path, pool, state):
    def logging_in(file):
        return {"pools": [entry(pool)], "log": {"file": file, "max_size": "1KB", "keep": 2}}

    logs = tmp_path / "logs"
    async with Rig(tmp_path, logging_in("logs/rig.log"), toy=False) as rig:
        await rig.next("share accepted", 20)
        rig.reload(logging_in("rig.yaml/impossible"))
        assert (await rig.next("cannot write the log file"))["reason"] == "Not a directory"
        assert sorted(file.name for file in logs.iterdir()) == ["rig.log", "rig.log.1", "rig.log.2"]
        assert all(file.stat().st_size <= 1024 for file in logs.iterdir())
        kept = [json.loads(line) for line in (logs / "rig.log.1").read_text().splitlines()]
        assert "share accepted" in [line["event"] for line in kept]
        await rig.next("share accepted", 3)
        assert len(rig.seen("cannot write the log file")) == 1

        # A pipe that nobody reads blocks like a dead network share.
        os.mkfifo(logs / "dead")
        reader = os.open(logs / "dead", os.O_RDWR | os.O_NONBLOCK)
        while select.select([], [reader], [], 0)[1]:
            os.write(reader, bytes(4096))
        rig.reload(logging_in("logs/dead"))
        await rig.next("config reloaded")
        await rig.next("share accepted", 3)
        await asyncio.wait_for(rig.stop(pool), 20)
        os.close(reader)


async def test_a_config_whose_read_never_returns_holds_up_neither_shares_nor_the_exit(tmp_path, pool, state):
    async with Rig(tmp_path, {"pools": [entry(pool)]}, toy=False) as rig:
        await rig.next("share accepted")
        rig.file.unlink()
        os.mkfifo(rig.file)
        rig.process.send_signal(signal.SIGHUP)
        await asyncio.sleep(0.3)
        await asyncio.wait_for(rig.next("share accepted", 5), 60)
        await asyncio.wait_for(rig.stop(pool), 20)


def test_the_file_gets_the_lines_that_a_terminal_leaves_out(tmp_path):
    shown, file = [], LogFile("info", as_json=False)
    file.config = LogConfig(file=tmp_path / "log")
    with logging_to(shown.append, copy=file):
        structlog.get_logger().info("share accepted", reason="50%s \x1b[2J\n", routine=True)
    file.close()
    (line,) = (tmp_path / "log").read_text().splitlines()
    assert (shown, "share accepted" in line, "\x1b" in line, "routine" in line) == ([], True, False, False)
