import asyncio
import ssl
import threading

import aiohttp
import pytest
import trustme
from hypothesis import given, settings
from hypothesis import strategies as st

from hashrig.algorithm import Work
from hashrig.errors import HashrigError
from hashrig.testing.pool import LocalPool
from tests.judges import JUDGES
from tests.support import shared_json
from tests.testing.pool.wire import connect, search, stratum_header, swap4

TARGET = 2**253
ANY_HASH = 2**256 - 1
SHA256D = JUDGES["sha256d"]


def sha256d_pool(**options):
    return LocalPool("sha256d", **{"target": ANY_HASH, "judge": SHA256D, **options})


def share(job, nonce=0, extranonce2="00000000"):
    return ["ann", job[0], extranonce2, job[7], f"{nonce:08x}"]


def test_the_header_that_these_tests_expect_is_that_of_real_exchanges():
    exchanges = [v for v in shared_json("vectors/stratum.json")["vectors"] if "header" in v]
    assert exchanges
    for exchange in exchanges:
        subscribed, job, submitted = exchange["subscribe_result"], exchange["notify"], exchange["submit"]
        extranonce1 = (subscribed["result"] if isinstance(subscribed, dict) else subscribed)[1]
        header = stratum_header(job["params"][:9], extranonce1 + submitted["params"][2])
        assert header[4:68].hex() == exchange["header"][8:136]


@pytest.mark.parametrize(
    ("name", "size", "multiplier"),
    [("sha256d", 0, 1), ("groestl", 4, 256), ("diamond", 16, 256), ("neoscrypt", 2, 65536)],
)
async def test_stratum_judges_each_share(name, size, multiplier):
    judge, extranonce2 = JUDGES[name], "5a" * size
    async with (
        LocalPool(name, target=TARGET, extranonce2_size=size, judge=judge) as pool,
        connect(pool) as wire,
    ):
        extranonce1, job = await wire.stratum_login()
        assert await wire.push("mining.set_difficulty") == [(0xFFFF << 208) * multiplier / TARGET]
        work = Work(stratum_header(job, extranonce1 + extranonce2, single_sha=name == "groestl"))
        good, bad = search(judge, work, TARGET), search(judge, work, TARGET, good=False)

        async def submit(nonce, own=extranonce2):
            reply = await wire.call("mining.submit", share(job, nonce, own))
            return reply["result"] or reply["error"][0]

        assert [await submit(good), await submit(good), await submit(bad)] == [True, 22, 23]
        assert await submit(good, extranonce2 + "00") == 20
        pool.new_job(clean=True)
        assert await submit(good) == 21
    assert pool.counts == {"accepted": 1, "duplicate": 1, "low-difficulty": 1, "malformed": 1, "stale": 1}
    assert [(s.work.header, s.nonce, s.user) for s in pool.shares] == [(work.header, good, "ann")]
    assert (pool.accepted, pool.rejected) == (1, 4)


async def test_the_plugins_checker_is_the_default_judge():
    async with LocalPool("sha256d", target=ANY_HASH) as pool, connect(pool) as wire:
        _, job = await wire.stratum_login()
        await wire.call("mining.submit", share(job, 7))
    assert pool.shares[0].digest == SHA256D(pool.shares[0].work, 7)


async def test_version_rolling_rebuilds_the_version_from_the_granted_bits():
    async with sha256d_pool(version_mask=0x00FFE000) as pool, connect(pool) as wire:
        reply = await wire.call(
            "mining.configure", [["version-rolling"], {"version-rolling.mask": "1fff0000"}]
        )
        assert reply["result"] == {"version-rolling": True, "version-rolling.mask": "00ff0000"}
        _, job = await wire.stratum_login()
        for bits in (["00a50000"], ["00002000"], []):
            await wire.call("mining.submit", share(job) + bits)
    assert pool.counts == {"accepted": 1, "malformed": 2}
    assert pool.shares[0].work.header[:4].hex() == "0000a520"


async def test_a_job_keeps_its_difficulty():
    async with sha256d_pool() as pool, connect(pool) as wire:
        _, easy = await wire.stratum_login()
        pool.set_difficulty(1e6)
        hard = await wire.push("mining.notify")
        assert (await wire.call("mining.submit", share(easy)))["result"] is True
        assert (await wire.call("mining.submit", share(hard)))["error"][0] == 23
    assert [job.target for job in pool.jobs] == [ANY_HASH, (0xFFFF << 208) // 10**6]


async def test_jobs_come_at_the_interval_and_a_flood_raises_the_difficulty():
    async with sha256d_pool(share_rate=0.01, job_interval=0.1) as pool, connect(pool) as wire:
        _, job = await wire.stratum_login()
        assert (await wire.push("mining.notify"))[8] is False
        for nonce in range(9):
            await wire.call("mining.submit", share(job, nonce))
    assert pool.counts == {"accepted": 9}
    assert pool.jobs[-1].target < ANY_HASH // 2


async def test_a_required_login_over_tls():
    authority, server, client = (
        trustme.CA(),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.create_default_context(),
    )
    authority.issue_cert("127.0.0.1").configure_cert(server)
    authority.configure_trust(client)
    async with sha256d_pool(tls=server, user="ann", password="x") as pool, connect(pool, client) as wire:
        assert pool.url == f"stratum+tls://127.0.0.1:{pool.port}"
        assert (await wire.call("mining.authorize", ["ann", "x"]))["error"][0] == 25
        await wire.call("mining.subscribe", [])
        for login in (["ann", "y"], ["bob", "x"]):
            assert (await wire.call("mining.authorize", login))["error"][0] == 24
        assert (await wire.call("mining.submit", share(["1"] * 9)))["error"][0] == 24
        await wire.stratum_login()
    assert pool.logins == ["ann"]


async def test_faults():
    async with sha256d_pool() as pool, connect(pool) as wire:
        _, job = await wire.stratum_login()
        pool.faults.reject_shares = True
        await wire.call("mining.submit", share(job))
        pool.faults.ignore_shares = True
        wire.send("mining.submit", share(job))
        await wire.call("mining.ping", [])
        assert pool.counts == {"refused": 1, "unanswered": 1}
        assert [message["method"] for message in wire.pushed] == ["mining.set_difficulty"]
        pool.faults.silent = True
        pool.new_job()
        pool.drop_connections()
        assert await wire.reader.read() == b""


async def test_a_slow_hash_holds_up_nobody_else():
    finish = threading.Event()

    def slow(work, nonce):
        finish.wait(120)
        return SHA256D(work, nonce)

    async with sha256d_pool(judge=slow) as pool, connect(pool) as first, connect(pool) as second:
        _, job = await first.stratum_login()
        verdict = asyncio.create_task(first.call("mining.submit", share(job)))
        await second.stratum_login()
        assert not verdict.done()
        finish.set()
        assert (await verdict)["result"] is True


@pytest.mark.parametrize("line", [b"hello", b"[1]", b"[" * 10000, b" " * 20000])
async def test_junk_gets_an_error_and_ends_the_connection(line):
    async with sha256d_pool() as pool, connect(pool) as wire:
        wire.writer.write(line + b"\n")
        assert (await wire.read())["error"][0] == 20
        assert await wire.reader.read() == b""


_VALUES = st.recursive(
    st.none()
    | st.integers()
    | st.text("0afx", max_size=8)
    | st.sampled_from(["ann", "1", "version-rolling"]),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.just("version-rolling.mask"), inner),
    max_leaves=8,
)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["submit", "configure", "authorize", "x"]), _VALUES), max_size=8))
def test_any_params_get_an_answer_and_no_credit(calls):
    async def converse():
        async with sha256d_pool() as pool, connect(pool) as wire:
            await wire.stratum_login()
            for method, params in calls:
                assert "error" in await wire.call(f"mining.{method}", params)
            assert pool.accepted == 0

    asyncio.run(converse())


@pytest.mark.parametrize("name", ["sha256d", "neoscrypt"])
async def test_getwork_with_long_polling(name):
    judge, order = JUDGES[name], swap4 if name == "sha256d" else bytes
    async with (
        LocalPool(name, dialect="getwork", target=TARGET, judge=judge, user="ann", password="x") as pool,
        aiohttp.ClientSession(pool.url) as http,
    ):

        async def getwork(*params, path="/"):
            body, login = (
                {"id": 1, "method": "getwork", "params": params},
                {"Authorization": "Basic YW5uOng="},
            )
            async with http.post(path, json=body, headers=login) as reply:
                return (await reply.json())["result"], reply.headers

        assert (await http.post("/")).status == 401
        job, headers = await getwork()
        data = order(bytes.fromhex(job["data"]))
        assert (len(data), job["target"]) == (128 if name == "sha256d" else 80, "00" * 31 + "20")
        nonce = search(judge, Work(data[:76]), TARGET).to_bytes(4, "little")
        solved = order(data[:76] + nonce + data[80:]).hex()
        assert (await getwork(solved))[0] is True
        assert (await getwork(solved))[1]["X-Reject-Reason"] == "Duplicate share"
        await getwork("ff" + solved[2:])

        poll = asyncio.create_task(getwork(path=headers["X-Long-Polling"]))
        while not poll.done():
            pool.new_job()
            await asyncio.wait([poll], timeout=0.05)
        assert poll.result()[0]["data"][8:72] != job["data"][8:72]
        await getwork(solved)
    assert pool.counts == {"accepted": 1, "duplicate": 1, "malformed": 1, "stale": 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"difficulty": 0}, "the difficulty must be from"),
        ({"difficulty": float("nan")}, "the difficulty must be from"),
        ({"difficulty": 1, "target": 1}, "not both"),
        ({"epoch": 3}, "sha256d has no epochs"),
        ({"dialect": "ethproxy"}, "choose from: getwork, stratum"),
        ({"port": 70000}, "port must be from 0 to 65535"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(HashrigError, match=message):
        LocalPool("sha256d", **options)
