from hashrig.testing.pool import LocalPool
from tests.mining.rig import Rig, entry
from tests.pools.helpers import algorithm


async def test_it_mines_through_a_period_change(tmp_path):
    async with LocalPool(algorithm("kawpow"), target=2**246, job_interval=3600) as pool:
        pool.set_height(2)
        config = {"pools": [entry(pool)], "algorithms": {"kawpow": {"dataset": "small"}}}
        async with Rig(tmp_path, config, toy=False) as rig:
            await rig.until(lambda: pool.shares)
            pool.new_job()
            await rig.until(lambda: pool.shares[-1].work.height == 3)
            await rig.stop(pool)
    assert {pool.algorithm.period(share.work) for share in pool.shares} == {0, 1}
    assert len(rig.seen("self-test passed")) == 1
    rig.assert_no_faults()
