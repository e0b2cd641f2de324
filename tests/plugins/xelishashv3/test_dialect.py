"""Each side of Xelis's Stratum, against messages written out by hand."""

import pytest

from hashrig.algorithm import Work
from hashrig.algorithm.host import HostHasher
from hashrig.pools import Failed, Notice
from hashrig.testing.pool import LocalPool
from tests.plugins.dialect_checks import assert_survives_damage
from tests.pools.dialects.test_fuzz import COMMON, call, reply
from tests.pools.helpers import HEADER, PASSWORD, Talk, algorithm, line, share_of
from tests.testing.pool.wire import connect, search

KEY = "c6" * 32
SUBSCRIBED = ["session", "5081", 2, KEY]


def job(**changes):
    parts = {"id": "1f", "time": "1A1F59E37EA", "hash": HEADER, "algorithm": "xel/v3", "clean": True}
    return list((parts | changes).values())


SESSION = [
    reply(1, SUBSCRIBED),
    reply(2, True),
    call("mining.set_extranonce", ["aa", 1, KEY]),
    call("mining.print", [1, "hello"]),
    *COMMON,
    call("mining.notify", job()),
]


def start(**keys):
    return Talk("xelis-stratum", "xelishashv3", **keys)


def test_a_real_blocks_header_is_put_together_from_its_parts():
    block = algorithm("xelishashv3", small=False).known_answers[0]
    parts = block.work.header.hex()
    talk = start(user="xel:abc.rig").log_in(["session", parts[80:144], 32, parts[144:]])
    assert talk.request("mining.subscribe")["params"][1] == ["xel/v3"]
    talk.call("mining.set_difficulty", [1048576])
    talk.call("mining.notify", job(hash=parts[:64]))
    (got,) = talk.jobs
    assert (got.work(0), got.target, got.nonces) == (block.work, (2**256 - 1) // 2**20, (0, 2**64))
    assert talk.submit(share_of(got, block.nonce)) == ["rig", "1f", "a460506b5e010000"]


@pytest.mark.parametrize(
    ("user", "names"),
    [
        ("xel:abc.rig", ["xel:abc", "rig"]),
        ("xel:abc", ["xel:abc", "default"]),
        ("xel:abc/rig", ["xel:abc/rig"]),
    ],
)
def test_the_login(user, names):
    talk = start(user=user).log_in(SUBSCRIBED)
    assert talk.request("mining.authorize")["params"] == [*names, PASSWORD]
    talk.call("mining.notify", job())
    assert talk.submit(share_of(talk.jobs[0]))[0] == names[-1]


def test_a_new_extranonce_is_padded_and_keeps_the_key_unless_it_names_one():
    talk = start().log_in(SUBSCRIBED)
    for params in ["aa", 1], ["bb", 1, "77" * 32]:
        talk.call("mining.set_extranonce", params)
        talk.call("mining.notify", job(algorithm="xel/2"))
    assert [got.work(0).header[40:].hex() for got in talk.jobs] == [
        "aa".ljust(64, "0") + KEY,
        "bb".ljust(64, "0") + "77" * 32,
    ]


def test_pings_messages_and_rates():
    talk = start().log_in(SUBSCRIBED)
    talk.feed(line({"id": 4, "method": "mining.ping"}))
    assert talk.sent[-1] == {"id": 4, "method": "mining.pong"}
    assert talk.call("mining.print", [2, "bad\nwallet"]) == [Notice("the pool says: bad\\nwallet")]
    assert talk.call("mining.print", [0, "hello"]) == [Notice("the pool says: hello", warning=False)]
    talk.conversation.report_rate(5290.4)
    talk.feed(b"")
    assert talk.request("mining.hashrate")["params"] == [5290]


@pytest.mark.parametrize("name", ["xel/v2", "xel/1", "xel/v4"])
def test_another_version_fails_the_pool(name):
    (event,) = start().log_in(SUBSCRIBED).call("mining.notify", job(algorithm=name))
    assert event == Failed("job", f"the pool's job is for {name}, not xel/v3")


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        (job(time="1" + "0" * 16), "the time is not a number of at most 64 bits"),
        (job(time=17), "the time is not hex"),
        (job(hash="ab"), "the work hash has 2 hex digits, not 64"),
        (job(algorithm=None), "the algorithm is not text"),
        (job()[:3], "4 or more items"),
    ],
)
def test_a_malformed_job_is_named_and_not_mined(params, cause):
    talk = start().log_in(SUBSCRIBED)
    talk.call("mining.notify", params)
    assert not talk.jobs
    assert cause in talk.notices[0]


@pytest.mark.parametrize("result", [[[], "08000002", 4], ["s", "00" * 33, 33, KEY], ["s", "00", 1, "ab"]])
def test_a_subscription_without_a_usable_extranonce_and_key_fails_the_pool(result):
    (event,) = start().answer("mining.subscribe", result)
    assert isinstance(event, Failed)
    assert "mining.subscribe cannot be used" in event.reason


def test_damaged_sessions_give_sound_jobs_or_none():
    assert_survives_damage(start, SESSION)


async def test_the_local_pool_rebuilds_the_header_that_it_announced():
    small = algorithm("xelishashv3")
    async with LocalPool(small, difficulty=4) as pool, connect(pool) as wire:
        _, extranonce, _, key = (await wire.call("mining.subscribe", ["test", ["xel/v3"]]))["result"]
        await wire.call("mining.authorize", ["xel:ann", "rig", "x"])
        name, time, work_hash, version, _ = await wire.push("mining.notify")
        assert (await wire.push("mining.set_difficulty"), version, pool.logins) == (
            [4],
            "xel/v3",
            ["xel:ann.rig"],
        )
        work = Work(bytes.fromhex(work_hash + time.zfill(16) + extranonce.ljust(64, "0") + key))

        async def refusal(good=True, worker="rig"):
            nonce = search(HostHasher(small).hash, work, 2**254, good)
            error = (await wire.call("mining.submit", [worker, name, f"{nonce:016x}"]))["error"]
            return error and error[0]

        assert [await refusal(), await refusal(), await refusal(False), await refusal(worker="x")] == [
            None,
            22,
            23,
            24,
        ]
        await wire.call("mining.hashrate", [5290])
        assert pool.rates == {"xel:ann.rig": 5290}
        pool.new_job()
        assert await refusal() == 21
