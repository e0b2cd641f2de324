"""Caches reports and their renderings for a moment, so that many requests cost little more than one."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar, cast

from hashrig.monitor.status.observer import Observer, Report

FRESH_SECONDS = 0.5

_Value = TypeVar("_Value")


class ReportCache:
    def __init__(self, observer: Observer, closed_ports: Callable[[], Sequence[str]]) -> None:
        self.history, self.income, self.clean = observer.history, observer.income, observer.clean
        self._observer, self._closed_ports = observer, closed_ports
        self._kept: dict[str, object] = {}
        self._expiry = 0.0

    def report(self) -> Report:
        return self.cached("report", lambda: self._observer.report(self._closed_ports()))

    def cached(self, name: str, make: Callable[[], _Value]) -> _Value:
        """All expire together, so that no answer is older than an earlier one in another format."""
        if (now := time.monotonic()) >= self._expiry:
            self._kept, self._expiry = {}, now + FRESH_SECONDS
        if name not in self._kept:
            self._kept[name] = make()
        return cast(_Value, self._kept[name])

    def clear(self) -> None:
        self._expiry = 0.0
