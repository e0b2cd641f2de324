"""Many equal cards on a small host."""

import sys

import psutil
import pytest

from hashrig.testing.pool import LocalPool
from tests.mining.rig import Rig, entry

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs PoCL")
COMPILING = 130 << 20
"""A worker that has compiled holds about 180 MB of its own, and one that has not about 70 MB."""


def memory(pid):
    return psutil.Process(pid).memory_full_info()


@pytest.mark.full
async def test_twelve_equal_cards_start_cold_with_one_compilation(tmp_path):
    cards = 12
    devices = {"POCL_DEVICES": " ".join(["pthread"] * cards)}
    # Small batches keep clear of PoCL's second compilation, for wide grids.
    settings = {"devices": [{"select": "cpu", "batch_size": 1024}]}
    async with (
        LocalPool("sha256d") as pool,
        Rig(tmp_path, {"pools": [entry(pool)], **settings}, env=devices) as rig,
    ):
        await rig.until(lambda: len(rig.seen("self-test passed")) == cards, deadline=500)
        workers = [memory(event["pid"]) for event in rig.seen("worker started")]
        others = [memory(pid) for pid in (rig.process.pid, rig.checker())]
        await rig.stop(pool)
    assert not rig.seen("replacing")
    assert sum(worker.uss > COMPILING for worker in workers) == 1
    assert sum(process.pss for process in workers + others) < 1.5e9
