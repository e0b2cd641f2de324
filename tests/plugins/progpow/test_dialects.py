"""Zano's eth-proxy, and the other forks in KawPow's Stratum."""

import pytest

from hashrig.algorithm import Work
from hashrig.pools import Failed
from hashrig.testing.pool import LocalPool
from tests.plugins.dialect_checks import assert_survives_damage
from tests.pools.dialects.test_fuzz import reply
from tests.pools.helpers import HEADER, Talk, algorithm, line, share_of
from tests.testing.pool.wire import connect

SEED = "0x71a56feffb6f10ea9d76e1a9464eb0abd86e4349ae98fb794923a65b650282a3"
WORK = ["0x" + HEADER, SEED, "0x00000002" + "d" * 56, "0x00000000002de70d"]


def zano(**keys):
    talk = Talk("zano-ethproxy", "progpowz", **keys)
    talk.answer("eth_submitLogin", True)
    return talk


def test_zanos_work_has_its_height_and_is_pushed_with_no_id():
    talk = zano()
    talk.answer("eth_getWork", [])
    assert not talk.jobs
    talk.feed(line({"jsonrpc": "2.0", "result": WORK}))
    (job,) = talk.jobs
    assert (job.work(0), job.target) == (Work(bytes.fromhex(HEADER), 100, 3008269), int(WORK[2], 16))
    assert talk.submit(share_of(job))[:2] == [f"0x{job.nonces.start:016x}", "0x" + HEADER]
    other = zano()
    other.answer("eth_getWork", WORK)
    assert other.jobs[0].nonces != job.nonces


def test_only_a_higher_block_retires_earlier_work():
    talk = zano()
    for header, height in [(1, 5), (2, 5), (3, 6), (3, 6), (4, 6), (5, 5)]:
        talk.feed(line({"result": [f"0x{header:064x}", SEED, WORK[2], hex(3_000_000 + height)]}))
    assert [job.clean for job in talk.jobs] == [False, False, True, False, False]


@pytest.mark.parametrize(
    ("user", "login", "worker"),
    [
        ("ZxAb3.rig7", "ZxAb3", "rig7"),
        ("ZxAb3", "ZxAb3", None),
        ("ZxAb3.00ff00ff00ff00ff", "ZxAb3.00ff00ff00ff00ff", None),
        ("ZxAb3.50000000", "ZxAb3.50000000", None),
    ],
)
def test_a_rigs_name_goes_apart_and_a_payment_id_does_not(user, login, worker):
    request = zano(user=user).request("eth_submitLogin")
    assert (request["params"][0], request.get("worker")) == (login, worker)


@pytest.mark.parametrize("height", ["0x0", "0x" + "f" * 16, "soon", None, -1, 2.5, 7])
def test_work_with_a_height_that_cannot_be_its_own_is_not_mined(height):
    talk = zano()
    talk.answer("eth_getWork", [*WORK[:3], height])
    assert talk.notices
    assert not talk.jobs


def test_an_ethash_pool_is_told_apart():
    (event,) = zano().answer("eth_getWork", WORK[:3])
    assert isinstance(event, Failed)
    assert "no height" in event.reason


def test_damaged_exchanges():
    assert_survives_damage(lambda: Talk("zano-ethproxy", "progpowz"), [reply(1, True), reply(2, WORK)])


async def test_the_local_pool_pushes_work_as_zanos_node_does():
    async with LocalPool(algorithm("progpowz"), height=3008268, judge=print) as pool, connect(pool) as wire:
        await wire.call("eth_submitLogin", ["ann", "x"], worker="rig")
        pool.new_job()
        push = await wire.read()
    assert (pool.logins, "id" in push, push["result"][1::2]) == (["ann.rig"], False, WORK[1::2])


@pytest.mark.parametrize(
    ("name", "height", "epoch"),
    [("firopow", 1_326_124, 650), ("meowpow", 825_000, 110), ("evrprogpow", 1_896_108, 158)],
)
def test_kawpows_stratum_takes_each_forks_epoch_from_the_height(name, height, epoch):
    talk = Talk("kawpow-stratum", name).log_in([None, "504c"])
    talk.call("mining.set_difficulty", ["00000000ffff" + "0" * 52])
    seed = algorithm(name).dataset.epoch(epoch).seed.hex()
    talk.call("mining.notify", ["1", HEADER, seed, "00ff" * 16, True, height, "1b00ffff"])
    assert [job.work(0) for job in talk.jobs] == [Work(bytes.fromhex(HEADER), epoch, height)]
    assert not talk.notices
