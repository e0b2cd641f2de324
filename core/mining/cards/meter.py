"""Counts one card's hashes and faults."""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import replace

from hashrig.mining.snapshot import HashTotals

RATE_WINDOW = 10.0
_STALE_AFTER = 2.0


class Meter:
    def __init__(self) -> None:
        self.hardware_errors = 0
        self.restarts = 0
        self.totals: defaultdict[str, HashTotals] = defaultdict(HashTotals)
        self.switch_costs: dict[str, float] = {}
        """By algorithm, the seconds of hashing that the last change to it lost."""
        self._recent: deque[tuple[float, int, float]] = deque()
        self._recent_algorithm = ""

    def hashed(self, algorithm: str, hashes: int, seconds: float, now: float) -> None:
        before = self.totals[algorithm]
        self.totals[algorithm] = HashTotals(before.hashes + hashes, before.seconds + seconds)
        if algorithm != self._recent_algorithm:
            self._recent_algorithm, self._recent = algorithm, deque()
        self._recent.append((now, hashes, seconds))
        while now - self._recent[0][0] >= RATE_WINDOW:
            self._recent.popleft()

    def with_accepted(self, accepted_hashes: Mapping[str, float]) -> dict[str, HashTotals]:
        return {
            name: replace(self.totals.get(name, HashTotals()), accepted_hashes=accepted_hashes.get(name, 0.0))
            for name in (*self.totals, *accepted_hashes)
        }

    def halted(self) -> None:
        self._recent.clear()

    def rate(self, now: float, algorithm: str | None = None) -> float:
        """Zero as soon as a report is overdue, and if the last one was not of `algorithm`."""
        if not self._recent or algorithm not in (None, self._recent_algorithm):
            return 0.0
        last, _, last_seconds = self._recent[-1]
        seconds = sum(entry[2] for entry in self._recent)
        if not seconds or now - last > max(_STALE_AFTER, last_seconds + 1, 2 * last_seconds):
            return 0.0
        return sum(entry[1] for entry in self._recent) / seconds
