"""Log lines for people or as JSON, and the recent events that displays show."""

import contextlib
import io
import logging
import os
import queue
import select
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

_TALLY_SECONDS = 60.0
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


class EventLog:
    """Keeps the latest events. One logged with `routine=True`, such as an accepted share, is not kept.

    Events that are logged with the same `tally=(plural, key)` in close succession are kept as one, whose text
    is their number and `plural`. The log itself has each of them.
    """

    def __init__(self, show_routine: bool = True, min_level: int = logging.DEBUG) -> None:
        """An event below the level `min_level` is kept, but not logged."""
        self._events: deque[Event] = deque(maxlen=_EVENTS_KEPT)
        self._tallies: dict[tuple[str, str], tuple[Event, int]] = {}
        self._show_routine, self._min_level = show_routine, min_level

    def recent(self) -> tuple[Event, ...]:
        return tuple(self._events)

    def _counted(self, event: Event, plural: str, key: str) -> Event:
        """The fields in which the events differ are left out, but for the latest reason."""
        last, count = self._tallies.get((plural, key), (None, 0))
        if last and abs(event.time - last.time) < _TALLY_SECONDS and last in self.recent():
            with contextlib.suppress(ValueError, RuntimeError, IndexError):  # Another thread is logging.
                self._events.remove(last)
            fields = {k: v for k, v in event.fields.items() if k == "reason" or last.fields.get(k) == v}
            event = Event(event.time, event.level, f"{count + 1:,} {plural}", fields)
        else:
            count = 0
        self._tallies[plural, key] = event, count + 1
        return event

    def __call__(self, _logger: object, level: str, entry: EventDict) -> EventDict:
        tally = entry.pop("tally", None)
        if entry.pop("routine", False):
            if not self._show_routine:
                raise structlog.DropEvent
        elif level != "debug":
            fields = {key: value for key, value in entry.items() if key != "event"}
            event = Event(time.time(), level, entry["event"], fields)
            self._events.append(self._counted(event, *tally) if tally else event)
        if _LEVELS.get(level.upper(), logging.ERROR) < self._min_level:
            raise structlog.DropEvent
        return entry


def _escaped(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Mapping):
        return {printable(key): _escaped(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_escaped(item) for item in value]
    return printable(value, _LONGEST_VALUE)


def _escape_values(_logger: object, _level: str, entry: EventDict) -> EventDict:
    """Keeps text from a pool, a driver or a file from forging a log line or controlling the terminal."""
    return {key: _escaped(value) for key, value in entry.items()}


class BackgroundWriter:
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


class StandardOutput(io.TextIOBase):
    """Bypasses `sys.stdout`'s buffer, whose lock a blocked write would still hold when Python exits."""

    encoding = property(lambda _: sys.stdout.encoding)

    def isatty(self) -> bool:
        return sys.stdout.isatty()

    def write(self, text: str) -> int:
        """Waits until all of it is written. Text that cannot be written is lost, and raises nothing."""
        data = text.encode(self.encoding, "backslashreplace")
        with contextlib.suppress(OSError, ValueError):
            while data:
                try:
                    data = data[os.write(sys.stdout.fileno(), data) :]
                except BlockingIOError:
                    select.select([], [sys.stdout.fileno()], [])
        return len(text)


def _write_line(line: str) -> None:
    StandardOutput().write(f"{line}\n")


class _LibraryHandler(logging.Handler):
    """Passes what libraries log through the standard `logging` module on to our log."""

    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = {"exc_info": record.exc_info} if record.exc_info else {}
        structlog.get_logger().warning(record.getMessage(), source=record.name, **fields)


@contextlib.contextmanager
def logging_to(
    terminal: Callable[[str], None] | None = None,
    *,
    level: str = "info",
    as_json: bool = False,
    copy: Processor | None = None,
) -> Iterator[EventLog]:
    """Send the log to standard output, or in a shorter, coloured form to `terminal`.

    `copy` is given each event too, with its values escaped.
    """
    min_level = _LEVELS[level.upper()]
    event_log = EventLog(terminal is None or level == "debug", min_level)
    renderer: Processor = (
        structlog.processors.JSONRenderer()
        if as_json
        else structlog.dev.ConsoleRenderer(
            colors=terminal is not None and sys.platform != "win32", sort_keys=False
        )
    )
    output, forward = BackgroundWriter(terminal or _write_line), _LibraryHandler(logging.WARNING)
    structlog.configure(
        processors=[
            structlog.processors.format_exc_info,
            _escape_values,
            *([copy] if copy else []),
            event_log,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("%H:%M:%S" if terminal else "iso", utc=terminal is None),
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(min(min_level, logging.INFO)),
        logger_factory=lambda *_: output,
    )
    logging.root.addHandler(forward)
    logging.captureWarnings(True)
    try:
        yield event_log
    finally:
        logging.captureWarnings(False)
        logging.root.removeHandler(forward)
        structlog.reset_defaults()
        output.close()
