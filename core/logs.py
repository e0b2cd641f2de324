"""Log lines for people or as JSON, and the recent events that displays show."""

import contextlib
import logging
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import structlog
from structlog.typing import EventDict, Processor

from hashrig.text import printable

_EVENTS_KEPT = 100
_LINES_QUEUED = 10_000
_LONGEST_VALUE = 2000
_LEVELS = logging.getLevelNamesMapping()


@dataclass(frozen=True)
class Event:
    time: float
    level: str
    text: str
    fields: Mapping[str, object]


class Journal:
    """Keeps the latest events. One logged with `routine=True`, such as an accepted share, is not kept."""

    def __init__(self, show_routine: bool = True, least: int = logging.DEBUG) -> None:
        """An event below the level `least` is kept, but not logged."""
        self._events: deque[Event] = deque(maxlen=_EVENTS_KEPT)
        self._show_routine, self._least = show_routine, least

    def recent(self) -> tuple[Event, ...]:
        return tuple(self._events)

    def __call__(self, _logger: object, level: str, entry: EventDict) -> EventDict:
        if entry.pop("routine", False):
            if not self._show_routine:
                raise structlog.DropEvent
        elif level != "debug":
            fields = {key: value for key, value in entry.items() if key != "event"}
            self._events.append(Event(time.time(), level, entry["event"], fields))
        if _LEVELS.get(level.upper(), logging.ERROR) < self._least:
            raise structlog.DropEvent
        return entry


def _harmless(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Mapping):
        return {printable(key): _harmless(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_harmless(item) for item in value]
    return printable(value, _LONGEST_VALUE)


def _as_text(_logger: object, _level: str, entry: EventDict) -> EventDict:
    """Whatever a pool, a driver or a file said, it cannot forge a line or steer a terminal."""
    return {key: _harmless(value) for key, value in entry.items()}


class _Output:
    """Writes from a thread, so that a full disk or a reader that has stalled never holds up mining."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._lines: queue.Queue[str | None] = queue.Queue(_LINES_QUEUED)
        self._thread = threading.Thread(target=self._drain, name="log", daemon=True)
        self._thread.start()

    def _drain(self) -> None:
        while (line := self._lines.get()) is not None:
            with contextlib.suppress(OSError, ValueError):
                self._write(line)

    def _put(self, line: str | None) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(line)

    debug = info = warning = error = critical = msg = _put

    def close(self) -> None:
        self._put(None)
        self._thread.join(0.3)


def _write_line(line: str) -> None:
    """Bypasses `sys.stdout`'s buffer, whose lock a blocked write would still hold when Python exits."""
    data = f"{line}\n".encode(sys.stdout.encoding, "backslashreplace")
    with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as stream:
        while data:
            data = data[stream.write(data) or 0 :]


class _Forward(logging.Handler):
    """Gives what libraries log the same format."""

    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = {"exc_info": record.exc_info} if record.exc_info else {}
        structlog.get_logger().warning(record.getMessage(), source=record.name, **fields)


@contextlib.contextmanager
def logging_to(
    terminal: Callable[[str], None] | None = None, *, level: str = "info", as_json: bool = False
) -> Iterator[Journal]:
    """Send the log to standard output, or in a shorter, coloured form to `terminal`."""
    least = _LEVELS[level.upper()]
    journal = Journal(terminal is None or level == "debug", least)
    renderer: Processor = (
        structlog.processors.JSONRenderer()
        if as_json
        else structlog.dev.ConsoleRenderer(
            colors=terminal is not None and sys.platform != "win32", sort_keys=False
        )
    )
    output, forward = _Output(terminal or _write_line), _Forward(logging.WARNING)
    structlog.configure(
        processors=[
            structlog.processors.format_exc_info,
            _as_text,
            journal,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("%H:%M:%S" if terminal else "iso", utc=terminal is None),
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(min(least, logging.INFO)),
        logger_factory=lambda *_: output,
    )
    logging.root.addHandler(forward)
    try:
        yield journal
    finally:
        logging.root.removeHandler(forward)
        structlog.reset_defaults()
        output.close()
