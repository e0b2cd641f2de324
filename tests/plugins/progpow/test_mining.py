import pytest

from tests.plugins.chain import mine_blocks
from tests.plugins.progpow.judge import small_judge


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "heights"),
    [
        ("progpowz", [29_949, 29_950, 30_000]),
        ("firopow", [1_205_099, 1_205_100, 1_205_101]),
        ("meowpow", [824_993, 824_994, 825_000]),
        ("evrprogpow", [11_996, 11_997, 12_000]),
    ],
)
async def test_it_mines_through_a_change_of_program_and_of_dataset(tmp_path, name, heights):
    rig = await mine_blocks(tmp_path, name, small_judge(name), heights, 2**242)
    assert len(rig.seen("self-test passed")) == 2
    assert not rig.seen("cache builder started", epoch=651)
