import pytest

from tests.plugins.chain import mine_blocks
from tests.plugins.octopus.judge import small_judge


@pytest.mark.full
async def test_it_mines_through_a_change_of_block_and_of_dataset(tmp_path):
    rig = await mine_blocks(tmp_path, "octopus", small_judge, [2**19 - 2, 2**19 - 1, 2**19], 2**241)
    assert len(rig.seen("self-test passed")) == 2
