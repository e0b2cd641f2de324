"""Each side of KawPow's Stratum, against messages written out by hand."""

import pytest

from hashrig.algorithm import Work
from hashrig.algorithm.host import HostHasher
from hashrig.errors import HashrigError
from hashrig.pools.protocol.events import Failed
from hashrig.testing.pool import LocalPool
from tests.pools.helpers import HEADER, SUBSCRIBED, Talk, algorithm, notify, share_of
from tests.testing.pool.wire import connect, search

SEED = "a92afa474bb50595e467a1722ed7a74fc00b3307de5022d5b76cf979490f2222"
TARGET = "00000000ffff" + "0" * 52


def job(**changes):
    parts = {"id": "1f", "header": HEADER, "seed": SEED, "target": TARGET, "clean": True, "height": 1220400}
    return [*(parts | changes).values(), "1b02ba90"]


def start():
    return Talk("kawpow-stratum", "kawpow")


def test_a_job_has_its_height_and_a_share_its_whole_nonce():
    talk = start().log_in([None, "504c"])
    talk.call("mining.set_target", ["ff" * 32])
    talk.call("mining.notify", job())
    (got,) = talk.jobs
    assert got.work(0) == Work(bytes.fromhex(HEADER), 162, 1220400)
    assert (got.target, got.clean, got.nonces) == (int(TARGET, 16), True, (0x504C << 48, 2**48))
    mix = "0x" + bytes(range(32)).hex()
    assert talk.submit(share_of(got, 0x6D)) == ["worker", "1f", "0x504c00000000006d", "0x" + HEADER, mix]
    assert not talk.notices


def test_a_job_may_come_early_and_lean_on_the_last_target():
    talk = start()
    talk.call("mining.set_target", [TARGET])
    talk.call("mining.notify", job(target="", height="1220400"))
    assert not talk.jobs
    talk.log_in(["session", "01020304"])
    talk.call("mining.set_difficulty", [1000])
    talk.call("mining.set_extranonce", ["aa"])
    talk.call("mining.notify", job(clean=False))
    assert [(j.nonces.start >> 32, j.target, j.clean) for j in talk.jobs] == [
        (prefix, int(TARGET, 16), True) for prefix in (0x01020304, 0xAA000000)
    ]


def test_the_height_picks_the_epoch_and_an_odd_seed_is_reported_once():
    talk = start().log_in([None, ""])
    for height in (7499, 7500):
        talk.call("mining.notify", job(height=height))
    assert [got.epoch for got in talk.jobs] == [0, 1]
    assert talk.notices == ["the seed is not that of block 7499; does the pool mine kawpow?"]


@pytest.mark.parametrize(
    "params",
    [
        *(job(height=height) for height in (None, -1, 1.5, True, 2**31, 2**70)),
        *(job(target=target) for target in ("", "00", "f" * 65)),
        job(header="ab"),
        job()[:5],
    ],
)
def test_a_bad_job_is_reported_and_not_mined(params):
    talk = start().log_in([None, "504c"])
    assert talk.call("mining.notify", params)
    assert not talk.jobs


def test_a_bitcoin_pool_is_told_apart_by_its_jobs():
    (event,) = start().log_in(SUBSCRIBED).call("mining.notify", notify())
    assert event == Failed("job", "the pool sends Stratum V1 jobs, so it does not mine kawpow")


async def test_the_local_pool_judges_a_share_at_its_jobs_height():
    kawpow = algorithm("kawpow")
    judge = HostHasher(kawpow).hash
    async with LocalPool(kawpow, target=2**255) as pool, connect(pool) as wire:
        pool.set_height(7502)
        _, prefix = (await wire.call("mining.subscribe", []))["result"]
        await wire.call("mining.authorize", ["ann", "x"])
        name, header, seed, target, clean, height, _ = await wire.push("mining.notify")
        assert await wire.push("mining.set_target") == [target] == [f"{2**255:064x}"]
        assert (seed, clean, height) == (kawpow.dataset.epoch(1).seed.hex(), True, 7502)

        async def submit(work, first=int(prefix, 16) << 48, good=True):
            nonce = search(judge, work, 2**255, good, first)
            solution = [f"0x{nonce:016x}", f"0x{work.header.hex()}", f"0x{judge(work, nonce).extra.hex()}"]
            error = (await wire.call("mining.submit", ["ann", name, *solution]))["error"]
            return error and error[1]

        work = Work(bytes.fromhex(header), 1, height)
        assert await submit(work) is None
        assert "Duplicate" in await submit(work)
        assert "Low difficulty" in await submit(work, good=False)
        assert "must start with" in await submit(work, first=0)
        assert "not the job's" in await submit(Work(bytes(32), 1, height))
        assert "mix hash" in await submit(Work(work.header, 1, height + 1))
        pool.new_job()
        assert (await wire.push("mining.notify"))[5] == 7503
        assert "stale" in await submit(work)
        with pytest.raises(HashrigError, match="height"):
            pool.set_height(-1)
