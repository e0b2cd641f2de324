"""Each side of Conflux's Stratum, against messages written out by hand."""

import pytest

from hashrig.algorithm import Work
from hashrig.algorithm.host import HostHasher
from hashrig.pools import Failed
from hashrig.testing.pool import LocalPool
from tests.plugins.dialect_checks import assert_survives_damage
from tests.pools.dialects.test_fuzz import call, reply
from tests.pools.helpers import HEADER, PASSWORD, SUBSCRIBED, Talk, algorithm, line, share_of
from tests.testing.pool.wire import connect, search


def job(name="0x1f", height="161619968", header="0x" + HEADER, boundary="0x1" + "0" * 56):
    return [name, height, header, boundary]


def start():
    return Talk("conflux-stratum", "octopus")


def logged_in():
    talk = start()
    talk.answer("mining.subscribe", True)
    return talk


def test_the_subscription_is_the_login_and_a_job_is_not_answered():
    talk = logged_in()
    talk.call("mining.notify", job(), identifier=17)
    assert [message["params"] for message in talk.sent] == [["worker", PASSWORD]]
    (got,) = talk.jobs
    assert got.work(0) == Work(bytes.fromhex(HEADER), 308, 161_619_968)
    assert (got.target, got.clean, got.nonces.start % 32) == (2**224 - 1, False, 0)
    for result in [True], True, [False, "Solution for a stale job!"]:
        assert talk.submit(share_of(got, 5)) == ["worker", "0x1f", hex(got.nonces.start + 5), "0x" + HEADER]
        talk.answer("mining.submit", result)
    assert [(o.kind, o.cause) for o in talk.outcomes] == [("accepted", "none")] * 2 + [("rejected", "stale")]


def test_rigs_start_apart_unless_the_pool_gives_a_prefix():
    one, other = logged_in(), logged_in()
    for talk in one, other:
        talk.call("mining.notify", job())
    assert one.jobs[0].nonces != other.jobs[0].nonces
    one.feed(line({**call("mining.notify", job()), "xn": "0a1b"}))
    one.call("mining.notify", job())
    assert [got.nonces for got in one.jobs[1:]] == [(0x0A1B << 48, 2**48)] * 2


@pytest.mark.parametrize(
    ("answer", "stage"),
    [
        ({"result": False}, "login"),
        ({"result": [False, "no such address"]}, "login"),
        ({"error": {"code": -1, "message": "bad address"}}, "login"),
        ({"result": SUBSCRIBED}, "dialect"),
        ({"error": {"code": -32601, "message": "Method not found"}}, "dialect"),
    ],
)
def test_a_refused_login_is_told_from_another_protocol(answer, stage):
    event = start().answer("mining.subscribe", **answer)[-1]
    assert (type(event), event.stage) == (Failed, stage)


@pytest.mark.parametrize(
    "params",
    [
        *(job(height=height) for height in (None, "-1", "0x10", 1.5, True, str(2**40))),
        *(job(boundary=text) for text in ("", "0x", "0x0", "0x1", 5, hex(2**256 + 1))),
        job(header="0xab"),
        job()[:3],
    ],
)
def test_a_bad_job_is_reported_and_not_mined(params):
    talk = logged_in()
    assert talk.call("mining.notify", params)
    assert not talk.jobs


def test_damaged_exchanges():
    assert_survives_damage(start, [reply(1, True), {**call("mining.notify", job()), "xn": "ab"}])


async def test_the_local_pool_answers_as_the_node_does():
    octopus = algorithm("octopus")
    async with LocalPool(octopus, target=2**255, height=2**19) as pool, connect(pool) as wire:
        assert (await wire.call("mining.subscribe", ["ann", "x"]))["result"] is True
        name, height, header, boundary = await wire.push("mining.notify")
        assert (height, boundary) == ("524288", hex(2**255 + 1))
        work = Work(bytes.fromhex(header[2:]), 1)

        async def submit(good=True, spell=hex, header=header):
            nonce = spell(search(HostHasher(octopus).hash, work, 2**255, good))
            return (await wire.call("mining.submit", ["ann", name, nonce, header]))["result"]

        assert await submit() == [True]
        assert await submit() == [False, "Duplicate share"]
        assert await submit(good=False) == [False, "Low difficulty share"]
        assert "the nonce must" in (await submit(spell=str))[1]
        assert "not the job's" in (await submit(header="0x" + HEADER))[1]
