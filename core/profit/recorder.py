"""Writes the history from a thread, so that a slow, full or damaged disk never holds up mining."""

import queue
import threading
import time
from collections.abc import Iterable
from pathlib import Path

import structlog

from hashrig.config.profit import DAY
from hashrig.errors import HashrigError
from hashrig.profit.history import Row, open_history

_INTERVAL = 0.5
_RETRY = 10.0
_MOST_WAITING = 100_000


class Recorder:
    def __init__(self, path: Path, days: float) -> None:
        self._path, self._days = path, days
        self._rows: queue.SimpleQueue[Row] = queue.SimpleQueue()
        self._unwritten: list[Row] = []
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="history", daemon=True)
        self._thread.start()

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            if self._rows.qsize() < _MOST_WAITING:
                self._rows.put(row)

    def close(self) -> None:
        self._closed.set()
        self._thread.join(_INTERVAL)

    def _run(self) -> None:
        problem = ""
        while True:
            try:
                self._write_until_closed()
                return
            except HashrigError as error:
                if problem != (problem := str(error)):
                    structlog.get_logger().warning(
                        "history is not being kept; mining goes on", reason=problem
                    )
            if self._closed.wait(_RETRY):
                return

    def _write_until_closed(self) -> None:
        with open_history(self._path, create=True) as history:
            closed = False
            while not closed:
                closed = self._closed.wait(_INTERVAL)
                self._unwritten += [self._rows.get() for _ in range(self._rows.qsize())]
                del self._unwritten[:-_MOST_WAITING]
                if self._unwritten:
                    history.add(self._unwritten, forget_before=time.time() - self._days * DAY)
                    self._unwritten = []
