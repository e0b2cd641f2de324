import itertools

import pytest

from hashrig.algorithm.registry import UnknownAlgorithm
from hashrig.pools import Share
from hashrig.testing.pool import LocalPool
from tests.judges import JUDGES
from tests.mining.rig import Rig, entry
from tests.plugins.qhash import simulation
from tests.pools.helpers import REGISTRY, algorithm, running
from tests.pools.solo.nodes import bcoin
from tests.pools.solo.rig import REGTEST_TARGET, job_at
from tests.pools.solo.transactions import ANYONE


async def test_a_pool_that_simulates_the_whole_circuit_accepts_every_share(tmp_path):
    async with (
        LocalPool(algorithm("qhash"), target=2**238, judge=simulation.judge) as pool,
        Rig(tmp_path, {"pools": [entry(pool)]}, toy=False) as rig,
    ):
        await rig.until(lambda: pool.accepted >= 5)
        pool.new_job()
        await rig.until(lambda: pool.shares[-1].job == pool.jobs[-1])
        await rig.stop(pool)
    rig.assert_no_faults()


async def test_a_solo_block_reaches_a_node_with_the_header_that_was_hashed(tmp_path, monkeypatch):
    """The node is Bitcoin's, so the nonce must meet its easy target by both hashes."""
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(tmp_path))
    qhash = algorithm("qhash")
    with bcoin() as node:
        address = node("decodescript", ANYONE.hex())["p2sh"]
        async with running(node.url, "qhash", payout_address=address, **node.login) as client:
            job = await job_at(client, 1)
            work = job.work(0)
            nonce = next(
                n
                for n in itertools.count()
                if qhash.checker(work, n, None).value <= job.target
                and JUDGES["sha256d"](work, n).value <= REGTEST_TARGET
            )
            outcome = await client.submit(Share(job, 0, 0, nonce, qhash.checker(work, nonce, None)))
        header = bytes.fromhex(node("getblockheader", node("getblockhash", 1), False))
    assert (outcome.kind, job.versions) == ("accepted", 1)
    assert simulation.pow_hash(header) <= job.target


@pytest.mark.parametrize("ticker", ["QTC", " qtc"])
def test_the_ticker_is_refused_with_both_of_its_meanings(ticker):
    with pytest.raises(UnknownAlgorithm, match=r"QTC is ambiguous.*qhash.*Qubitcoin.*quantus"):
        REGISTRY.algorithm(ticker)
