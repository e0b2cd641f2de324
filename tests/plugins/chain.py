"""Mines a dataset coin with `hashrig run`, over a series of blocks."""

from hashrig.testing.pool import LocalPool
from tests.mining.rig import Rig, entry
from tests.pools.helpers import algorithm


async def mine_blocks(folder, name, judge, heights, target, between=None):
    """Returns the rig, once the judge has accepted a share at each height and has rejected none."""
    async with LocalPool(algorithm(name), height=heights[0], target=target, judge=judge) as pool:
        config = {"pools": [entry(pool)], "algorithms": {name: {"dataset": "small"}}}
        async with Rig(folder, config, toy=False) as rig:
            for height in heights:
                pool.set_height(height)
                await rig.until(lambda: pool.shares and pool.shares[-1].work.height == pool.jobs[-1].height)
                if between:
                    await between(rig, height)
            await rig.stop(pool)
    assert {share.work.height for share in pool.shares} == set(heights)
    rig.assert_no_faults()
    return rig
