"""A child that is slow is not taken for hung."""

import os
import signal
import time
from functools import partial

import pytest

from hashrig.process.calls import SERVER, ChildFailed, call
from hashrig.process.child import Child

SPIN = "import time\nend = time.monotonic() + 2.5\nwhile time.monotonic() < end: pass"


@pytest.fixture
async def child():
    async with await Child.start(SERVER) as started:
        await call(started, int, 300)
        started.busy_timeout = 300
        yield started


async def test_a_busy_child_may_be_silent_for_longer_than_its_time_out(child):
    assert await call(child, partial(exec, SPIN, {}), 1.5) is None


async def test_a_stopped_child_may_not(child):
    os.kill(child.pid, signal.SIGSTOP)
    with pytest.raises(ChildFailed, match="did not answer"):
        await call(child, partial(time.sleep, 0), 1)
