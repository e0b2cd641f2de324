"""Tells systemd how the miner is doing (sd_notify). Anywhere else, every call does nothing."""

import contextlib
import functools
import os
import socket
import sys
import time
from collections.abc import Iterator

from hashrig.errors import HashrigError
from hashrig.text import printable

_PINGS_PER_TIMEOUT = 4
_SEND_TIMEOUT = 5.0
"""Seconds to wait for a busy manager. A lost READY would get the miner killed; a lost ping is repeated."""


class Notifier:
    """No call raises: a manager that does not listen must not stop the mining."""

    def __init__(self, address: str | None, watchdog: float | None) -> None:
        self._address = "\0" + address[1:] if address and address.startswith("@") else address
        self._watchdog = watchdog
        self._next_ping = 0.0
        self._stopping = False

    def ready(self) -> None:
        self._send("READY=1")

    def alive(self) -> None:
        """Pings the watchdog. Call it often from the event loop, so that systemd restarts a hung miner."""
        now = time.monotonic()
        if self._watchdog and now >= self._next_ping and self._send("WATCHDOG=1", timeout=0):
            self._next_ping = now + self._watchdog / _PINGS_PER_TIMEOUT

    @contextlib.contextmanager
    def reloading(self) -> Iterator[None]:
        """Wraps a reload. A HashrigError passes through, and `systemctl status` shows it."""
        self._send("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
        status = ""
        try:
            yield
        except HashrigError as error:
            status = f"the config was not reloaded; the running one stays: {printable(error)}"
            raise
        finally:
            self._send("READY=1", f"STATUS={status}")

    def stopping(self) -> None:
        self._send("STOPPING=1")
        self._stopping = True

    def _send(self, *fields: str, timeout: float = _SEND_TIMEOUT) -> bool:
        if sys.platform == "win32" or not self._address or self._stopping:
            return False
        try:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.settimeout(timeout)
                channel.connect(self._address)
                channel.send("\n".join(fields).encode())
        except OSError:
            return False
        return True


@functools.cache
def notifier() -> Notifier:
    """The first call takes systemd's variables out of the environment, so make it before any child starts."""
    address = os.environ.pop("NOTIFY_SOCKET", None)
    timeout, watched = os.environ.pop("WATCHDOG_USEC", ""), os.environ.pop("WATCHDOG_PID", "")
    ours = timeout.isdecimal() and watched in ("", str(os.getpid()))
    return Notifier(address, int(timeout) / 1e6 if ours else None)
