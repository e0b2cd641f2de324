from tests.plugins.autolykos2.judge import small_judge
from tests.plugins.chain import mine_blocks


async def test_it_mines_from_block_to_block_with_each_table_built_ahead(tmp_path):
    async def next_table_is_ready(rig, height):
        await rig.until(lambda: rig.seen("next dataset ready", epoch=height + 1))

    heights = [614_398, 614_399, 614_400]
    rig = await mine_blocks(tmp_path, "autolykos2", small_judge, heights, 2**241, next_table_is_ready)
    assert len(rig.seen("self-test passed")) == 1
    assert not rig.seen("cache builder started")
