"""Detection that earns no ban, greetings that prove nothing, and what the operator is told."""

import contextlib
import json

import pytest

from hashrig.pools import Context, retries
from hashrig.pools.check import PoolCheck
from hashrig.pools.retries import RetrySchedule
from hashrig.testing.pool import LocalPool
from tests.pools.helpers import (
    DIALECTS,
    EASY,
    HEADER,
    SEED,
    Scripted,
    algorithm,
    line,
    listening,
    pool_config,
    running,
    until,
)

RENTAL_GREETING = [["mining.notify", "5e5e"], "c100007a", 4]
JOBS = {
    "kawpow-stratum": ["j", HEADER, SEED, "00000000ffff" + "0" * 52, True, 1, "1b00ffff"],
    "ethstratum1": ["j", SEED, HEADER, True],
    "ethstratum0": ["j", "0x" + HEADER, "0x" + SEED, "0x" + "0" * 8 + "f" * 56],
}
UNKNOWN = {"error": [20, "Not supported", None]}


def local(dialect, **options):
    return LocalPool(algorithm("ethash"), dialect=dialect, target=EASY, judge=lambda *_: None, **options)


class Proxy(Scripted):
    """It greets every miner alike, and follows each login with `after_login`."""

    def __init__(self, *after_login):
        subscribed = {"result": RENTAL_GREETING}
        super().__init__(
            {"mining.subscribe": subscribed, "eth_submitLogin": UNKNOWN, "mining.hello": UNKNOWN}
        )
        self.after_login = after_login

    async def __call__(self, reader, writer):
        self.writers.append(writer)
        async for text in reader:
            request = json.loads(text)
            writer.write(line({"id": request["id"], **self.answers.get(request["method"], UNKNOWN)}))
            if request["method"] == "mining.authorize":
                self.push(*self.after_login)


class BanningPool:
    """Like open-ethereum-pool, it counts each unknown method and hangs up after any error."""

    def __init__(self, refusal=None):
        self.refusal, self.hangs_up, self.unknown, self.connections = refusal, False, 0, 0

    async def __call__(self, reader, writer):
        self.connections += 1
        async for text in reader:
            request = json.loads(text)
            results = {"eth_submitLogin": True, "eth_getWork": JOBS["ethstratum0"][1:]}
            self.unknown += request["method"] not in results
            if self.hangs_up:
                return
            if error := self.refusal if request["method"] in results else "Method not found":
                writer.write(line({"id": request["id"], "error": {"code": -1, "message": error}}))
                return
            writer.write(line({"id": request["id"], "result": results[request["method"]]}))


@pytest.mark.parametrize("dialect", JOBS)
async def test_a_rental_proxys_greeting_is_taken_and_its_jobs_tell_the_dialect(dialect):
    name = "kawpow" if dialect == "kawpow-stratum" else "ethash"
    async with (
        listening(Proxy("mining.notify", JOBS[dialect])) as rented,
        listening(Proxy("client.reconnect", ["127.0.0.1", rented, 0])) as port,
        running(f"127.0.0.1:{port}", name) as client,
    ):
        await until(lambda: client.job or client.reason)
        assert (client.reason, client.dialect, client.job.nonces) == ("", dialect, (0xC100007A << 32, 2**32))


@pytest.mark.parametrize("work", [UNKNOWN, {"result": True}])
async def test_a_pool_that_takes_eth_proxys_login_and_no_more_is_mined_in_its_own_dialect(work):
    pool = Proxy("mining.notify", JOBS["ethstratum1"])
    pool.answers |= {"eth_submitLogin": {"result": True}, "eth_getWork": work}
    async with listening(pool) as port, running(f"127.0.0.1:{port}", "ethash") as client:
        await until(lambda: client.job)
        assert client.dialect == "ethstratum1"


async def test_a_bitcoin_miner_tells_a_kawpow_pool_behind_that_greeting():
    proxy = Proxy("mining.notify", JOBS["kawpow-stratum"])
    async with listening(proxy) as port, running(f"127.0.0.1:{port}") as client:
        assert "so it does not mine sha256d" in await until(lambda: client.reason)


async def test_eth_proxy_follows_a_redirect():
    async with local("ethproxy") as home, local("ethstratum1") as away, running(home.url, "ethash") as client:
        await until(lambda: client.job)
        home.redirect(away.port)
        await until(lambda: away.logins and client.job)
        assert client.dialect == "ethstratum1"


async def test_six_fresh_rigs_send_no_unknown_method():
    pool = BanningPool()
    async with listening(pool) as port, contextlib.AsyncExitStack() as stack:
        rigs = [await stack.enter_async_context(running(f"127.0.0.1:{port}", "ethash")) for _ in range(6)]
        await until(lambda: all(rig.job for rig in rigs))
    assert (pool.unknown, pool.connections) == (0, 6)


@pytest.mark.parametrize(
    ("refusal", "unknown"), [("Invalid login", 0), ("You are blacklisted", 0), ("No", 3)]
)
async def test_a_refused_login_is_not_followed_by_other_dialects_again_and_again(
    refusal, unknown, monkeypatch
):
    monkeypatch.setattr(retries, "LAST_RETRY_SECONDS", 0.01)
    pool = BanningPool(refusal)
    async with listening(pool) as port, running(f"127.0.0.1:{port}", "ethash") as client:
        await until(lambda: pool.connections >= 12)
        assert (pool.unknown, refusal in client.reason) == (unknown, True)


async def test_a_hang_up_does_not_start_detection_at_once():
    pool = BanningPool()
    async with listening(pool) as port:
        async with running(f"127.0.0.1:{port}", "ethash") as client:
            await until(lambda: client.job)
        pool.hangs_up = True
        async with running(f"127.0.0.1:{port}", "ethash") as client:
            assert "banned this address, or limit how often" in await until(lambda: client.reason)
            pool.hangs_up = False
            await until(lambda: client.job)
    assert pool.unknown == 0


async def test_a_dialect_is_remembered_until_the_pool_changes(tmp_path):
    async def unknown_methods(pool):
        before = pool.unknown_methods
        async with running(pool.url, "ethash") as client:
            await until(lambda: client.job)
        return pool.unknown_methods - before

    async with local("ethstratum1") as pool:
        assert [await unknown_methods(pool) for _ in range(2)] == [2, 0]
        (file,) = (tmp_path / "state" / "dialects").iterdir()
        for damaged in (
            "",
            "[",
            '{"version": 2, "dialect": "ethstratum1"}',
            '{"version": 1, "dialect": "x"}',
        ):
            file.write_text(damaged)
            assert await unknown_methods(pool) == 2
    async with local("ethproxy", port=pool.port) as pool:
        assert [await unknown_methods(pool) for _ in range(2)] == [1, 0]


async def test_a_remembered_dialect_that_is_ignored_is_given_up():
    pool = Proxy("mining.notify", JOBS["ethstratum1"])
    async with local("ethproxy") as earlier, running(earlier.url, "ethash") as client:
        await until(lambda: client.job)

    async def hangs_up_on_eth_proxy(reader, writer):
        if b"eth_" not in (first := await reader.readline()):
            reader.feed_data(first)
            await pool(reader, writer)

    async with listening(hangs_up_on_eth_proxy, port=earlier.port), running(earlier.url, "ethash") as client:
        await until(lambda: client.job)
        assert client.dialect == "ethstratum1"


async def test_reconnections_are_spread_out(monkeypatch):
    asked = []
    monkeypatch.setattr(RetrySchedule, "jitter", lambda self: asked.append(1) or 0)
    async with local("ethproxy") as pool, running(pool.url, "ethash") as client:
        await until(lambda: client.job)
        pool.drop_connections()
        await until(lambda: asked)
    monkeypatch.undo()
    waits = sorted(RetrySchedule(timeout=90).jitter() for _ in range(200))
    assert 0 <= waits[0] < 0.5 < 1.5 < waits[-1] <= 2


@pytest.mark.parametrize(
    ("served", "scheme", "keys", "hint"),
    [
        (
            "ethproxy",
            "stratum2+tcp",
            {},
            "stratum2+tcp:// fixes the dialect as ethstratum1; write stratum+tcp://127",
        ),
        ("ethproxy", "stratum3+tcp", {}, "stratum3+tcp:// fixes the dialect as ethstratum2"),
        ("ethstratum1", "stratum1+tcp", {}, "stratum1+tcp:// fixes the dialect as ethproxy"),
        ("ethproxy", "stratum+tcp", {"dialect": "ethstratum0"}, "fixes it as ethstratum0; remove that key"),
    ],
)
async def test_a_scheme_or_key_that_fixes_the_wrong_dialect_is_named(served, scheme, keys, hint):
    async with local(served) as pool:
        url = f"{scheme}://127.0.0.1:{pool.port}"
        async with running(url, "ethash", **keys) as client:
            assert hint in await until(lambda: client.reason)
        report = await PoolCheck(Context(pool_config(url, "ethash", **keys), pool.algorithm), DIALECTS).run()
    assert hint in report.steps["dialect"].detail


@pytest.mark.parametrize(("scheme", "timeout"), [("stratum2+tcp", 0.2), ("stratum1+tcp", 60)])
async def test_the_scheme_is_also_named_after_silence_or_a_hang_up(scheme, timeout):
    async def unanswering(reader, writer):
        await (reader.read() if timeout < 1 else reader.readline())

    async with (
        listening(unanswering) as port,
        running(f"{scheme}://127.0.0.1:{port}", "ethash", timeout=timeout) as client,
    ):
        assert "fixes the dialect" in await until(lambda: client.reason)


async def test_a_hang_up_over_http_is_explained():
    async def hangs_up(reader, writer):
        await reader.readuntil(b"}")

    async with listening(hangs_up) as port, running(f"http://127.0.0.1:{port}") as client:
        assert "limit how often an address connects" in await until(lambda: client.reason)
