"""Tells a terminal that has closed from a plain SIGHUP, which asks for a reload."""

import errno
import os
import signal
import sys
import time

_HANG_UP_SECONDS = 2.0
"""A program that closes a terminal may send SIGHUP a moment before."""


class Terminal:
    """The terminal that the miner was started on, also where its output goes to a pipe or a file.

    A miner under `nohup` or `setsid`, or in the background of a shell that sends it no SIGHUP, outlives it.
    """

    def __init__(self) -> None:
        """Make it before SIGHUP gets a handler."""
        kept_alive = sys.platform == "win32" or signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        self._foreground = None if kept_alive else _in_foreground()
        self._shows_output = not kept_alive and sys.stdout.isatty()
        self._hung_up_at: float | None = None

    def note_hang_up(self) -> None:
        self._hung_up_at = time.monotonic()

    def closed(self) -> bool:
        """Call it often, since a terminal may close with no signal to this process."""
        signalled = self._hung_up_at is not None and time.monotonic() - self._hung_up_at < _HANG_UP_SECONDS
        if self._foreground is None:
            return signalled and self._shows_output and not sys.stdout.isatty()
        if (foreground := _in_foreground()) is None:
            return signalled or self._foreground
        self._foreground = foreground
        return False


def _in_foreground() -> bool | None:
    """None if the process has no controlling terminal."""
    try:
        terminal = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK)
    except OSError as error:
        return False if error.errno in (errno.EMFILE, errno.ENFILE, errno.EBUSY) else None
    try:
        return os.tcgetpgrp(terminal) == os.getpgrp()
    except OSError:
        return None
    finally:
        os.close(terminal)
