import aiohttp
import ethash
import pytest

from hashrig.algorithm import Work
from hashrig.algorithm.registry import Registry
from hashrig.testing.pool import LocalPool
from tests.judges import JUDGES
from tests.testing.pool.wire import connect, search

TARGET = 2**254
ETHASH = JUDGES["ethash"]
VERSION_1 = ["test", "EthereumStratum/1.0.0"]


def ethash_pool(**options):
    return LocalPool("ethash", target=TARGET, judge=ETHASH, **options)


def nonce_tails(header, extranonce):
    """A good one, the same again, a bad one, and one that is too long."""
    work, start = Work(bytes.fromhex(header)), int(extranonce.ljust(16, "0"), 16)
    good, bad = (f"{search(ETHASH, work, TARGET, wanted, start):016x}" for wanted in (True, False))
    return [nonce[len(extranonce) :] for nonce in (good, good, bad)] + [good]


def solutions(header):
    """One with a wrong mix, a good one, the same again, and a bad one."""
    work = Work(bytes.fromhex(header[2:]))
    nonces = (search(ETHASH, work, TARGET, wanted) for wanted in (True, False))
    good, bad = ([f"0x{n:016x}", header, f"0x{ETHASH(work, n).extra.hex()}"] for n in nonces)
    return [[*good[:2], "0x" + "00" * 32], good, good, bad]


FOR_TAILS = {"accepted": 1, "duplicate": 1, "low-difficulty": 1, "malformed": 1}
FOR_SOLUTIONS = {"accepted": 1, "duplicate": 1, "low-difficulty": 1, "wrong-mix": 1}


async def test_ethereum_stratum_1():
    async with ethash_pool() as pool, connect(pool) as wire:
        _, extranonce = (await wire.call("mining.subscribe", VERSION_1))["result"]
        await wire.call("mining.authorize", ["ann", "x"])
        job, seed, header, clean = await wire.push("mining.notify")
        assert (seed, clean) == ("00" * 32, True)
        assert await wire.push("mining.set_difficulty") == [(0xFFFF << 208) / TARGET]
        replies = [await wire.call("mining.submit", ["ann", job, t]) for t in nonce_tails(header, extranonce)]
    assert [reply["result"] for reply in replies] == [True, None, None, None]
    assert pool.counts == FOR_TAILS


async def test_ethereum_stratum_2():
    async with ethash_pool() as pool, connect(pool) as wire:
        assert (await wire.call("mining.hello", {}))["result"]["proto"] == "EthereumStratum/2.0.0"
        await wire.call("mining.subscribe", [])
        token = (await wire.call("mining.authorize", ["ann", "x"]))["result"]
        chosen, (job, _, header, clean) = await wire.push("mining.set"), await wire.push("mining.notify")
        assert (int(chosen["target"], 16), chosen["epoch"], clean) == (TARGET, "0", "1")
        tails = nonce_tails(header, chosen["extranonce"])
        replies = [await wire.call("mining.submit", [job, tail, token]) for tail in tails]
    assert [reply.get("error", {}).get("code") for reply in replies] == [None, 409, 406, 400]
    assert pool.counts == FOR_TAILS


async def test_plain_stratum():
    async with ethash_pool() as pool, connect(pool) as wire:
        await wire.call("mining.subscribe", [])
        await wire.call("mining.authorize", ["ann", "x"])
        job, header, _, boundary = await wire.push("mining.notify")
        assert int(boundary, 16) == TARGET
        for solution in solutions(header):
            await wire.call("mining.submit", ["ann", job, *solution])
    assert pool.counts == FOR_SOLUTIONS


async def test_eth_proxy_refuses_other_dialects_and_pushes_jobs():
    async with ethash_pool(dialect="ethproxy") as pool, connect(pool) as wire:
        assert (await wire.call("mining.subscribe", VERSION_1))["error"]
        await wire.call("eth_submitLogin", ["0xab"], worker="rig")
        header = (await wire.call("eth_getWork", []))["result"][0]
        replies = [await wire.call("eth_submitWork", solution) for solution in solutions(header)]
        pool.new_job()
        assert (await wire.push(None))[0] != header
        await wire.call("eth_submitWork", solutions(header)[1])
    assert [reply["result"] for reply in replies] == [False, True, False, False]
    assert (pool.counts, pool.logins) == ({**FOR_SOLUTIONS, "stale": 1}, ["0xab.rig"])


async def test_eth_getwork():
    async with ethash_pool(dialect="eth-getwork") as pool, aiohttp.ClientSession() as http:

        async def call(method, params):
            async with http.post(pool.url, json={"id": 1, "method": method, "params": params}) as reply:
                return (await reply.json())["result"]

        job = await call("eth_getWork", [])
        assert await call("eth_getWork", []) == job
        assert [await call("eth_submitWork", s) for s in solutions(job[0])] == [False, True, False, False]
    assert pool.counts == FOR_SOLUTIONS


@pytest.mark.parametrize(("name", "seed_index", "height"), [("ethash", 1, 30000), ("etchash", 2, 60000)])
async def test_a_new_epoch_changes_the_seed_and_the_hash(name, seed_index, height):
    seed = bytes(32)
    for _ in range(seed_index):
        seed = ethash.keccak_256(seed)
    small = Registry().algorithm(name).settings.small
    async with LocalPool(name, settings=small, target=2**256 - 1) as pool, connect(pool) as wire:
        await wire.call("mining.subscribe", VERSION_1)
        await wire.call("mining.authorize", ["ann", "x"])
        await wire.push("mining.notify")
        pool.set_epoch(1)
        job = await wire.push("mining.notify")
        await wire.call("mining.submit", ["ann", job[0], "0" * 12])
    assert job[1] == seed.hex()
    assert (pool.shares[0].work.epoch, pool.shares[0].work.height // height) == (1, 1)
