"""Copies the log to a file that is rotated by size."""

import contextlib
import logging
import sys
import threading
from logging.handlers import RotatingFileHandler

import structlog
from structlog.typing import EventDict, Processor

from hashrig.config.sections.log import LogConfig
from hashrig.logs import BackgroundWriter


class LogFile:
    """A structlog processor. It takes every line of its level, also those that a terminal leaves out."""

    def __init__(self, level: str, as_json: bool) -> None:
        self._min_level = logging.getLevelNamesMapping()[level.upper()]
        self._processors: list[Processor] = [
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
        ]
        self._render = (
            structlog.processors.JSONRenderer()
            if as_json
            else structlog.dev.ConsoleRenderer(colors=False, sort_keys=False)
        )
        self.config: LogConfig | None = None
        """Set it at any time. With None, nothing is written."""
        self._handler: _Handler | None = None
        self._writer: BackgroundWriter | None = None

    def __call__(self, logger: object, level: str, entry: EventDict) -> EventDict:
        if (
            self.config
            and logging.getLevelNamesMapping().get(level.upper(), logging.ERROR) >= self._min_level
        ):
            line = {key: value for key, value in entry.items() if key != "routine"}
            for processor in self._processors:
                processor(logger, level, line)
            self._writer = self._writer or BackgroundWriter(self._write)
            self._writer.msg(str(self._render(logger, level, line)))
        return entry

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _write(self, line: str) -> None:
        config = self.config
        if self._handler and self._handler.config != config:
            old, self._handler = self._handler, None
            old.close()
        if config:
            self._handler = self._handler or _Handler(config)
            self._handler.write(line)


class _Handler(RotatingFileHandler):
    """A fault is logged once, and the file is tried again at each later line.

    Only the writer's thread may wait for the disk. Python locks, flushes and closes every handler from the
    main thread when it exits, so those calls do nothing there.
    """

    def __init__(self, config: LogConfig) -> None:
        super().__init__(config.file, "a", config.max_size, config.keep, encoding="utf-8", delay=True)
        self.config, self._failed = config, False
        self._error: BaseException | None = None

    def write(self, line: str) -> None:
        if self.stream is None:
            with contextlib.suppress(OSError):
                self.config.file.parent.mkdir(parents=True, exist_ok=True)
        self._error = None
        self.emit(logging.makeLogRecord({"msg": line}))
        if self._error and not self._failed:
            reason = getattr(self._error, "strerror", self._error)
            structlog.get_logger().warning("cannot write the log file", file=self.baseFilename, reason=reason)
        self._failed = self._error is not None

    def handleError(self, record: logging.LogRecord) -> None:
        self._error = sys.exception()

    def acquire(self) -> None:
        pass

    def release(self) -> None:
        pass

    def flush(self) -> None:
        if threading.current_thread() is not threading.main_thread():
            super().flush()

    def close(self) -> None:
        if threading.current_thread() is not threading.main_thread():
            super().close()
