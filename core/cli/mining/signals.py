"""Stops or reloads the miner on a signal, and stops it when its terminal closes."""

import asyncio
import signal
import sys
from collections.abc import Callable

import structlog

from hashrig.cli.mining.terminal import Terminal


class Signals:
    def __init__(self, stop: Callable[[], None], reload: Callable[[], None]) -> None:
        self._stop, self._reload, self._terminal = stop, reload, Terminal()
        loop = asyncio.get_running_loop()
        if sys.platform == "win32":
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK):
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        else:
            loop.add_signal_handler(signal.SIGINT, stop)
            loop.add_signal_handler(signal.SIGTERM, stop)
            loop.add_signal_handler(signal.SIGHUP, self._hang_up)

    def stop_if_terminal_closed(self) -> bool:
        if closed := self._terminal.closed():
            structlog.get_logger().info("stopping, since the terminal has closed")
            self._stop()
        return closed

    def _hang_up(self) -> None:
        self._terminal.note_hang_up()
        if not self.stop_if_terminal_closed():
            self._reload()
