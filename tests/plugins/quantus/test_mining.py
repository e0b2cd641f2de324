import asyncio
import itertools
import json

from hashrig.testing.pool import LocalPool
from tests.mining.rig import Rig, entry
from tests.plugins.quantus import reference
from tests.pools.helpers import algorithm, line


async def test_a_pool_with_hash_code_of_its_own_accepts_every_share(tmp_path):
    async with (
        LocalPool(algorithm("quantus"), difficulty=20_000, judge=reference.judge) as pool,
        Rig(tmp_path, {"pools": [entry(pool)]}, toy=False) as rig,
    ):
        await rig.until(lambda: pool.accepted >= 5)
        pool.new_job()
        await rig.until(lambda: pool.shares[-1].job == pool.jobs[-1])
        await rig.stop(pool)
    assert all(int.from_bytes(share.digest.extra) < (2**512 - 1) // 20_000 for share in pool.shares)
    rig.assert_no_faults()


async def test_the_pools_side_as_another_miner_meets_it():
    async with LocalPool(algorithm("quantus"), difficulty=3, job_interval=3600) as pool:
        reader, writer = await asyncio.open_connection("127.0.0.1", pool.port)

        async def ask(method, **params):
            writer.write(line({"id": 1, "method": method, "params": params}))
            return json.loads(await reader.readline())

        login = (await ask("login", login="wallet", agent="other", **{"pass": "x"}))["result"]
        job = login["job"]
        assert (job["difficulty"], job["target"], len(job["extranonce"])) == (3, "55" * 64, 8)

        def nonce_that(meets):
            nonces = (f"{job['extranonce']}{n:0120x}" for n in itertools.count())
            hashes = ((n, reference.pow_hash(bytes.fromhex(job["mining_hash"] + n))) for n in nonces)
            return next(nonce for nonce, whole in hashes if (whole.hex() < job["target"]) == meets)

        good = nonce_that(True)
        nonces = [good, good, nonce_that(False), "ff" + good[2:], good[:-2], 5]
        replies = [await ask("submit", id=login["id"], job_id=job["job_id"], nonce=n) for n in nonces]
        pool.new_job()
        pushed = json.loads(await reader.readline())["params"]
        await ask("submit", id=login["id"], job_id=job["job_id"], nonce=good)
        writer.close()
    assert [answer["result"] for answer in replies] == [{"status": "OK"}] + [None] * 5
    assert (pushed["clean_jobs"], pushed["job"].keys()) == (True, job.keys())
    assert pool.counts == {"accepted": 1, "duplicate": 1, "low-difficulty": 1, "malformed": 3, "stale": 1}
