"""The one count of shares: for the rig, for each pool and for each card."""

import itertools
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from hashrig.mining.snapshot import Shares
from hashrig.pools.protocol.job import Cause, Outcome
from hashrig.text import printable

_REASONS_KEPT = 32
"""A pool chooses the words, so their number must not grow without limit."""
_RECENT_OUTCOMES = 100


@dataclass(frozen=True)
class ShareRecord:
    device: str
    pool: str
    """The pool's label, as in `ShareLedger.labels`."""
    pool_name: str
    """The pool's name in the config, which another pool may have too."""
    algorithm: str
    difficulty: float
    hashes: float
    """How many hashes such a share takes on average."""


class Tally:
    def __init__(self) -> None:
        self.found = 0
        self.latency: float | None = None
        self.accepted_hashes: dict[str, float] = defaultdict(float)
        """By algorithm."""
        self._causes: Counter[tuple[str, Cause]] = Counter()
        self._reasons: Counter[tuple[str, str]] = Counter()
        self._difficulty: dict[str, float] = defaultdict(float)
        self._last_accepted: tuple[float | None, float, str] = None, 0.0, ""

    def settle(self, share: ShareRecord, outcome: Outcome) -> None:
        self._causes[outcome.kind, "none" if outcome.kind == "accepted" else outcome.cause] += 1
        self._difficulty[outcome.kind] += share.difficulty
        self.latency = self.latency if outcome.latency is None else outcome.latency
        if outcome.kind == "accepted":
            self.accepted_hashes[share.algorithm] += share.hashes
            self._last_accepted = time.time(), share.difficulty, share.pool
        else:
            key = outcome.kind, printable(outcome.reason, 120)
            known = key in self._reasons or len(self._reasons) < _REASONS_KEPT
            self._reasons[key if known else (outcome.kind, "other")] += 1

    def shares(self) -> Shares:
        kinds: Counter[str] = Counter()
        for (kind, _), count in self._causes.items():
            kinds[kind] += count
        counts = self.found, kinds["accepted"], kinds["rejected"], kinds["dropped"]
        return Shares(
            *counts, dict(self._reasons), dict(self._causes), dict(self._difficulty), *self._last_accepted
        )


class ShareLedger:
    def __init__(self, uptime: Callable[[], float]) -> None:
        self.total = Tally()
        self.pools: dict[str, Tally] = defaultdict(Tally)
        self.devices: dict[str, Tally] = defaultdict(Tally)
        self.recent: deque[tuple[float, Outcome]] = deque(maxlen=_RECENT_OUTCOMES)
        self.listeners: list[Callable[[ShareRecord, Outcome], None]] = []
        self.labels: dict[int, str] = {}
        """The pools' names by origin. Equal names get numbers, so that their shares are counted apart."""
        self._uptime = uptime

    def label(self, names: Mapping[int, str]) -> None:
        taken: set[str] = set()
        for origin, name in names.items():
            choices = (name if number == 1 else f"{name} #{number}" for number in itertools.count(1))
            self.labels[origin] = next(label for label in choices if label not in taken)
            taken.add(self.labels[origin])

    def found(self, share: ShareRecord) -> None:
        for tally in self._tallies(share):
            tally.found += 1

    def settle(self, share: ShareRecord, outcome: Outcome) -> None:
        for tally in self._tallies(share):
            tally.settle(share, outcome)
        self.recent.append((self._uptime(), outcome))
        for listener in self.listeners:
            listener(share, outcome)

    def _tallies(self, share: ShareRecord) -> tuple[Tally, ...]:
        return self.total, self.pools[share.pool], self.devices[share.device]
