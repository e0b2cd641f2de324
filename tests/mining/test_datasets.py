"""Datasets in a running rig."""

from hashrig.testing.pool import LocalPool
from tests.mining.rig import Rig, entry
from tests.mining.toy import TOY_DAG


async def test_epochs_that_alternate_are_each_built_once(tmp_path):
    async with LocalPool(TOY_DAG, share_rate=20) as pool, Rig(tmp_path, {"pools": [entry(pool)]}) as rig:
        for epoch in 0, 7, 0, 7, 3, 0, 7, 3:
            pool.set_epoch(epoch)
            await rig.until(lambda: pool.shares and pool.shares[-1].work.epoch == pool.epoch)
        await rig.stop(pool)
    assert len(rig.seen("loading", stage="dataset", done="0%")) == len(rig.seen("self-test passed")) == 3
    rig.assert_no_faults()
