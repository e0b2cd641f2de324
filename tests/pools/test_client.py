import asyncio
import subprocess
import sys
from itertools import islice

import pytest
from structlog.testing import capture_logs

from hashrig.errors import HashrigError
from hashrig.pools import Dialect, FixedHeader, Job, JsonConversation, NewJob
from hashrig.pools.client import PoolClient
from hashrig.pools.protocol import limits
from hashrig.testing.pool import LocalPool
from tests.judges import JUDGES
from tests.pools.helpers import (
    DIALECTS,
    EASY,
    PASSWORD,
    Scripted,
    algorithm,
    line,
    listening,
    mine,
    notify,
    pool_config,
    running,
    share_of,
    until,
)

SERVED = [
    *((name, "stratum") for name in ("sha256d", "groestl", "diamond", "neoscrypt")),
    *((name, "getwork") for name in ("sha256d", "neoscrypt")),
    *(("ethash", d) for d in ("ethstratum2", "ethstratum1", "ethproxy", "ethstratum0", "eth-getwork")),
]


@pytest.mark.parametrize(("name", "dialect"), SERVED)
async def test_each_dialect_is_detected_and_its_shares_accepted(name, dialect):
    judge = None if name == "ethash" else JUDGES[name]
    pool = LocalPool(algorithm(name), dialect=dialect, target=EASY, judge=judge, password=PASSWORD)
    async with pool, running(pool.url, name) as client:
        for _ in range(2):
            job = await until(lambda: client.job)
            shares = mine(job, name, min(job.rolls - 1, 3), job.versions - 1)
            found = await asyncio.to_thread(list, islice(shares, 3))
            outcomes = await asyncio.gather(*map(client.submit, found))
            assert [outcome.kind for outcome in outcomes] == ["accepted"] * 3, outcomes
            assert all(outcome.latency > 0 for outcome in outcomes)
            pool.new_job()
            await until(lambda job=job: client.job.identity != job.identity)
        assert (client.dialect, pool.accepted, pool.rejected) == (dialect, 6, 0)


async def test_detection_moves_on_after_silence():
    async def only_eth_proxy(reader, writer):
        if b"eth_submitLogin" in await reader.readline():
            writer.write(line({"id": 1, "result": True}))
            writer.write(line({"id": 0, "result": ["ab" * 32, "00" * 32, "ff"]}))
        await reader.read()

    async with listening(only_eth_proxy) as port, running(f"127.0.0.1:{port}", "ethash", timeout=2) as client:
        await until(lambda: client.job)
        assert client.dialect == "ethproxy"


@pytest.mark.parametrize(("name", "dialect"), [pair for pair in SERVED if pair[0] in ("sha256d", "ethash")])
async def test_a_refused_login_is_named(name, dialect):
    pool = LocalPool(algorithm(name), dialect=dialect, password="another")
    async with pool, running(pool.url, name) as client:
        assert "refused the login" in await until(lambda: client.reason)
        assert client.jobs == 0


@pytest.mark.parametrize(
    ("served", "mined", "reason"),
    [
        ("sha256d", "ethash", "Stratum V1 jobs"),
        ("ethash", "sha256d", "mining.subscribe"),
        ("kawpow", "ethash", "ProgPoW"),
        ("ethash", "kawpow", "without a height"),
    ],
)
async def test_a_pool_of_the_other_family_gives_no_job(served, mined, reason):
    async with (
        LocalPool(algorithm(served), judge=lambda *_: None) as pool,
        running(pool.url, mined) as client,
    ):
        assert reason in await until(lambda: client.reason)
        assert client.jobs == 0


async def test_a_job_before_the_login_reply_waits_for_it():
    pool = Scripted({"mining.authorize": None})
    async with listening(pool) as port, running(f"127.0.0.1:{port}") as client:
        await until(lambda: "mining.authorize" in pool.methods)
        assert client.job is None
        pool.writers[0].write(line({"id": 3, "result": True}))
        assert (await until(lambda: client.job)).id == "first-1"


@pytest.mark.parametrize("method", ["mining.configure", "mining.extranonce.subscribe"])
async def test_a_pool_that_hangs_up_on_an_extension_is_used_without(method):
    pool = Scripted({method: Scripted.HANG_UP})
    async with listening(pool) as port, running(f"127.0.0.1:{port}#xnsub") as client:
        await until(lambda: client.job)
        assert pool.methods[-3:] == [method, "mining.subscribe", "mining.authorize"]


async def test_stale_duplicate_and_orphaned_shares_are_dropped_with_a_reason():
    pool = Scripted()
    async with listening(pool) as port, running(f"127.0.0.1:{port}") as client:

        async def push(*params):
            count = client.jobs
            pool.push("mining.notify", notify(*params))
            await until(lambda: client.jobs > count)
            return client.job

        first = await until(lambda: client.job)
        await push("2", False)
        assert (await client.submit(share_of(first))).kind == "accepted"
        assert "duplicate" in (await client.submit(share_of(first))).reason
        third = await push("3", True)
        assert (await client.submit(share_of(first, 1))).stale
        await push("3", True)
        assert (await client.submit(share_of(third))).kind == "accepted"

        pool.answers["mining.submit"] = Scripted.HANG_UP
        lost = await client.submit(share_of(third, 1))
        assert (lost.kind, lost.reason) == (
            "dropped",
            "sent, but not answered: the pool closed the connection",
        )
        await until(lambda: client.job and client.job.id == "first-2")
        assert (await client.submit(share_of(third, 2))).kind == "dropped"
        assert pool.methods.count("mining.submit") == 3


async def test_pending_shares_are_limited_and_all_end_at_shutdown():
    pool = Scripted({"mining.submit": None})
    async with listening(pool) as port, running(f"127.0.0.1:{port}") as client:
        job = await until(lambda: client.job)
        waiting = [asyncio.create_task(client.submit(share_of(job, n))) for n in range(limits.PENDING_SHARES)]
        await until(lambda: pool.methods.count("mining.submit") == limits.PENDING_SHARES)
        assert "1024 shares are waiting" in (await client.submit(share_of(job, 5000))).reason
    assert {outcome.kind for outcome in await asyncio.gather(*waiting)} == {"dropped"}


@pytest.mark.parametrize("ping", [{"result": "pong"}, {"error": [20, "unknown"]}, None])
async def test_a_quiet_pool_that_answers_a_probe_is_kept(ping):
    pool = Scripted({"mining.ping": ping})
    async with listening(pool) as port, running(f"127.0.0.1:{port}", timeout=1) as client:
        job = await until(lambda: client.job)
        await until(lambda: pool.methods.count("mining.ping") >= 3)
        assert client.job is job


async def test_blank_lines_do_not_count_as_life():
    pool = Scripted()
    async with listening(pool) as port, running(f"127.0.0.1:{port}", timeout=1) as client:
        await until(lambda: client.job)
        pool.answers.clear()
        await until(lambda: pool.writers[-1].write(b"\n") or client.reason)
        assert client.reason == "the pool has been silent for 1 s"


async def test_a_redirect_is_followed_once_and_then_forgotten():
    home, other = Scripted(), Scripted()
    async with listening(home) as port, listening(other) as moved, running(f"127.0.0.1:{port}") as client:
        await until(lambda: client.job)
        home.push("client.reconnect", ["127.0.0.1", str(moved), 0])
        home.writers[0].close()
        await until(lambda: other.writers and client.job)
        other.writers[0].close()
        await until(lambda: len(home.writers) == 2 and client.job)


@pytest.mark.parametrize("allowed", [[], ["localhost"]])
async def test_a_redirect_to_another_host_needs_the_configs_leave(allowed):
    home, other = Scripted(), Scripted()
    async with listening(home) as port, listening(other) as moved:
        with capture_logs() as logs:
            async with running(f"127.0.0.1:{port}", reconnect_hosts=allowed) as client:
                await until(lambda: client.job)
                home.push("client.reconnect", ["LOCALHOST", moved])
                await until(lambda: other.writers if allowed else "reconnect_hosts" in str(logs))
                assert (await client.submit(share_of(await until(lambda: client.job)))).kind == "accepted"
    assert ("mining.submit" in other.methods) == bool(allowed)


async def test_redirects_and_notices_are_rationed():
    pool = Scripted()
    with capture_logs() as logs:
        async with listening(pool) as port, running(f"127.0.0.1:{port}") as client:
            for count in range(1, 5):
                await until(lambda count=count: client.jobs == count)
                pool.push("client.reconnect", [])
            for _ in range(100):
                pool.push("client.show_message", ["hello"])
            pool.push("mining.notify", notify("last"))
            await until(lambda: client.job and client.job.id == "last")
    assert len(pool.writers) == 4
    assert "more than 3 times in a minute" in str(logs)
    assert sum(entry["event"] == "pool notice" for entry in logs) == limits.NOTICES_A_MINUTE


async def test_an_echoed_password_reaches_nothing():
    echo = {"result": False, "error": [24, f"wrong password {PASSWORD}"]}
    pool = Scripted({"mining.submit": echo})
    with capture_logs() as logs:
        async with listening(pool) as port, running(f"127.0.0.1:{port}") as client:
            await until(lambda: client.job)
            for method in ("client.show_message", "client.reconnect", "mining.set_difficulty"):
                pool.push(method, [PASSWORD])
            pool.writers[0].write(f"not json {PASSWORD}\n".encode())
            pool.push("mining.notify", notify(PASSWORD))
            job = await until(lambda: client.jobs == 2 and client.job)
            pool.answers["mining.authorize"] = echo
            outcomes = await asyncio.gather(*(client.submit(share_of(job, n)) for n in range(10)))
            await until(lambda: "refused the login" in client.reason)
    assert str(logs).count("***") == 6
    assert PASSWORD not in str([logs, outcomes, job, client.reason])


class Outsider(JsonConversation):
    """What a plugin would write for a protocol of its own."""

    def start(self):
        self.handlers["work"] = lambda params: self.emit(
            NewJob(Job("j", FixedHeader(bytes(76)), 1 // params[0]))
        )
        self.request("mining.authorize", [self.context.user], self.on_login)

    def submit(self, share):
        return self.request_verdict("mining.submit", [share.nonce])

    def probe(self, attempt):
        self.start()


async def test_an_outside_dialect_works_and_its_faults_take_down_only_its_pool():
    pool, dialects = Scripted(), {"own": Dialect("own", "", ("bitcoin",), conversation=Outsider)}
    async with listening(pool) as port, running(f"127.0.0.1:{port}", dialects=dialects) as client:
        await until(lambda: pool.methods)
        pool.push("work", [1])
        assert (await client.submit(share_of(await until(lambda: client.job)))).kind == "accepted"
        pool.push("work", [0])
        assert "internal error: ZeroDivisionError" in await until(lambda: client.reason)
        await until(lambda: len(pool.writers) == 2)


def test_a_dialect_that_cannot_carry_the_algorithm_is_refused():
    with pytest.raises(HashrigError, match="ethproxy does not carry sha256d"):
        PoolClient(pool_config(dialect="ethproxy"), algorithm("sha256d"), DIALECTS)


def test_the_entry_point_is_cheap_to_import():
    code = "import sys, hashrig.pools.dialects as d; d.hashrig_dialects(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "hashrig.pools.protocol.job" in loaded
    assert not loaded & {"aiohttp", "numpy", "python_socks", "structlog", "hashrig.config"}
