"""The counters behind a snapshot."""

from collections import Counter, defaultdict, deque
from dataclasses import replace

from hashrig.algorithm.work import expected_hashes
from hashrig.mining.snapshot import Effort, Shares
from hashrig.pools.job import Outcome
from hashrig.text import printable

RATE_WINDOW = 10.0
_STALE_AFTER = 2.0
_REASONS_KEPT = 32
"""A pool chooses the words, so their number must not grow without limit."""


class Tally:
    """The shares of one device, of one pool or of the rig."""

    def __init__(self) -> None:
        self.found = 0
        self.latency: float | None = None
        self._kinds: Counter[str] = Counter()
        self._reasons: Counter[tuple[str, str]] = Counter()

    def settle(self, outcome: Outcome) -> None:
        self._kinds[outcome.kind] += 1
        self.latency = self.latency if outcome.latency is None else outcome.latency
        if outcome.kind != "accepted":
            key = outcome.kind, printable(outcome.reason, 120)
            known = key in self._reasons or len(self._reasons) < _REASONS_KEPT
            self._reasons[key if known else (outcome.kind, "other")] += 1

    def shares(self) -> Shares:
        kinds = self._kinds
        return Shares(self.found, kinds["accepted"], kinds["rejected"], kinds["dropped"], dict(self._reasons))


class Meter:
    """One device's hashes, shares and errors."""

    def __init__(self) -> None:
        self.tally = Tally()
        self.hardware_errors = 0
        self.restarts = 0
        self.efforts: defaultdict[str, Effort] = defaultdict(Effort)
        self.switch_costs: dict[str, float] = {}
        """By algorithm, the seconds of hashing that the last change to it lost."""
        self._recent: deque[tuple[float, int, float]] = deque()
        self._recent_algorithm = ""

    @property
    def hashes(self) -> int:
        return sum(effort.hashes for effort in self.efforts.values())

    def hashed(self, algorithm: str, hashes: int, seconds: float, now: float) -> None:
        effort = self.efforts[algorithm]
        self.efforts[algorithm] = replace(
            effort, hashes=effort.hashes + hashes, seconds=effort.seconds + seconds
        )
        if algorithm != self._recent_algorithm:
            self._recent_algorithm, self._recent = algorithm, deque()
        self._recent.append((now, hashes, seconds))
        while now - self._recent[0][0] >= RATE_WINDOW:
            self._recent.popleft()

    def accepted(self, algorithm: str, target: int) -> None:
        effort = self.efforts[algorithm]
        worth = effort.accepted_hashes + expected_hashes(target)
        self.efforts[algorithm] = replace(effort, accepted_hashes=worth)

    def halted(self) -> None:
        self._recent.clear()

    def rate(self, now: float, algorithm: str | None = None) -> float:
        """Zero as soon as a report is overdue, and if the last one was not of `algorithm`."""
        if not self._recent or algorithm not in (None, self._recent_algorithm):
            return 0.0
        last, _, last_seconds = self._recent[-1]
        seconds = sum(entry[2] for entry in self._recent)
        if not seconds or now - last > max(_STALE_AFTER, last_seconds + 1):
            return 0.0
        return sum(entry[1] for entry in self._recent) / seconds
