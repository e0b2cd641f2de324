"""Calls in a child process: results, errors, crashes and hangs."""

import os
import signal
import time
from functools import partial

import pytest

from hashrig.process.calls import ChildFailed, TrialProcess, in_child
from hashrig.process.channel import notify_parent


def test_calls_share_a_process_until_one_fails():
    notices = []
    with TrialProcess(notices.append) as process:
        first = process.call(os.getpid)
        process.call(notify_parent, "a note")
        assert process.call(os.getpid) == first
        with pytest.raises(ChildFailed, match="ValueError: invalid literal") as failure:
            process.call(int, "x")
        second = process.call(os.getpid)
        with pytest.raises(ChildFailed, match=r"crashed \(SIGSEGV\)"):
            process.call(os.kill, second, signal.SIGSEGV)
    assert (notices, failure.value.raised, first != second) == (["a note"], "ValueError", True)


def test_a_hang_is_told_from_a_crash():
    with pytest.raises(ChildFailed, match="did not answer within 1 s") as failure:
        in_child(partial(time.sleep, 600), 1)
    assert failure.value.raised == "Silent"
