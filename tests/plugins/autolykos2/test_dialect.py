"""Each side of Ergo's Stratum, against messages written out by hand."""

import pytest

from hashrig.algorithm import Work
from hashrig.testing.pool import LocalPool
from tests.plugins.autolykos2.judge import small_judge
from tests.plugins.dialect_checks import assert_survives_damage
from tests.pools.dialects.test_fuzz import call, reply
from tests.pools.helpers import HEADER, Talk, algorithm, share_of
from tests.testing.pool.wire import connect, search

SUBSCRIBED = [None, "8304", 6]


def job(name="1f", height=1_920_429, message=HEADER, boundary=str(2**224 - 1), clean=False):
    return [name, height, message, "", "", 3, boundary, "", clean]


def start(**keys):
    return Talk("ergo-stratum", "autolykos2", **keys)


def test_a_share_must_be_below_the_jobs_decimal_target():
    talk = start().log_in(SUBSCRIBED)
    talk.call("mining.set_difficulty", [1])
    talk.call("mining.notify", job())
    (got,) = talk.jobs
    assert got.work(0) == Work(bytes.fromhex(HEADER), 1_920_429, 1_920_429)
    assert (got.target, got.nonces) == (2**224 - 2, (0x8304 << 48, 2**48))
    assert talk.submit(share_of(got, 0x6D)) == [
        "worker",
        "1f",
        "00000000006d",
        "undefined",
        "830400000000006d",
    ]
    assert not talk.notices


def test_a_new_height_is_a_clean_job_whatever_the_pool_says():
    talk = start().log_in(SUBSCRIBED)
    for params in job(), job(), job(clean=True), job(height=1_920_430), job(height="1920430")[:7]:
        talk.call("mining.notify", params)
    assert [got.clean for got in talk.jobs] == [True, False, True, True, False]


@pytest.mark.parametrize(
    ("keys", "target", "notices"), [({}, 999, 1), ({"difficulty_multiplier": 50}, 49999, 0)]
)
def test_only_the_operator_scales_the_target_by_an_announced_difficulty(keys, target, notices):
    talk = start(**keys).log_in(SUBSCRIBED)
    for _ in range(2):
        talk.call("mining.notify", job(boundary=1000))
        talk.call("mining.set_difficulty", [50])
    assert [got.target for got in talk.jobs] == [target] * 2
    assert ["difficulty_multiplier to 50" in notice for notice in talk.notices] == [True] * notices


@pytest.mark.parametrize(
    "params",
    [
        *(job(height=height) for height in (None, -1, 1.5, True, 2**32)),
        *(job(boundary=text) for text in ("", "0", "1", "-5", "0xff", "1e60", 1e60, "٣٣", str(2**256 + 1))),
        job(message="ab"),
        job()[:6],
    ],
)
def test_a_bad_job_is_reported_and_not_mined(params):
    talk = start().log_in(SUBSCRIBED)
    assert talk.call("mining.notify", params)
    assert not talk.jobs


def test_damaged_exchanges():
    pushes = [call("mining.set_difficulty", [2]), call("mining.notify", job())]
    assert_survives_damage(start, [reply(1, SUBSCRIBED), reply(2, True), *pushes])


async def test_the_local_pool_judges_a_share_at_its_jobs_height():
    async with (
        LocalPool(algorithm("autolykos2"), target=2**255, height=614_399) as pool,
        connect(pool) as wire,
    ):
        assert pool.block_interval == 120
        _, prefix, free = (await wire.call("mining.subscribe", []))["result"]
        await wire.call("mining.authorize", ["ann", "x"])
        name, height, message, _, _, _, boundary, _, clean = await wire.push("mining.notify")
        assert (free, height, boundary, clean) == (6, 614_399, str(2**255 + 1), True)

        async def submit(first=int(prefix, 16) << 48, good=True, time="undefined"):
            nonce = (
                f"{search(small_judge, Work(bytes.fromhex(message), 0, height), 2**255, good, first):016x}"
            )
            error = (await wire.call("mining.submit", ["ann", name, nonce[4:], time, nonce]))["error"]
            return error and error[1]

        assert "time is empty" in await submit(time="")
        assert await submit() is None
        assert "Duplicate" in await submit()
        assert "Low difficulty" in await submit(good=False)
        assert "extranonce2" in await submit(first=0)
        pool.new_job()
        assert (await wire.push("mining.notify"))[1] == pool.epoch == 614_400
        assert "stale" in await submit()
