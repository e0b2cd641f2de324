"""What the monitor remembers besides the supervisor's own counts."""

import math
import re
import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

from hashrig.mining.snapshot import DeviceStatus
from hashrig.pools.job import Outcome

RECENT = 600.0
"""Seconds for which a fault counts against the rig's health."""

_PATTERNS = {
    "rejected": {
        "stale": r"stale|job not found|expired",
        "duplicate": r"duplicate",
        "low_difficulty": r"low.?diff|above target|high.?hash",
        "unauthorized": r"unauthori[sz]ed|not (authori[sz]|subscrib)ed|banned",
    },
    "dropped": {
        "stale": r"stale",
        "overload": r"too many",
        "unanswered": r"answer|connection|deliver",
    },
}
CAUSES = [
    ("accepted", "none"),
    *((outcome, cause) for outcome, patterns in _PATTERNS.items() for cause in (*patterns, "other")),
]
"""Every pair of outcome and cause. A pool chooses its own words, so those never become a label."""


def cause_of(outcome: Outcome) -> str:
    if outcome.kind == "accepted":
        return "none"
    if outcome.stale:
        return "stale"
    patterns = _PATTERNS[outcome.kind].items()
    return next((cause for cause, text in patterns if re.search(text, outcome.reason, re.I)), "other")


@dataclass
class Account:
    """The shares of one card, one pool or the rig."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By outcome and cause."""
    difficulty: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """Summed by outcome, in the pools' own units."""
    last_accepted: float | None = None
    last_difficulty: float = 0.0
    last_pool: str = ""


@dataclass
class Conduct:
    """When a card was last seen at each thing, by the rig's uptime."""

    erred: float = -math.inf
    restarted: float = -math.inf
    not_stalled: float = math.inf
    seen: DeviceStatus | None = None
    pool: str | None = None


class Books:
    def __init__(self) -> None:
        self.total = Account()
        self.pools: defaultdict[str, Account] = defaultdict(Account)
        self.devices: defaultdict[str, Account] = defaultdict(Account)
        self.conduct: defaultdict[str, Conduct] = defaultdict(Conduct)
        self.pool_switches = 0
        self._latest: deque[tuple[float, Outcome]] = deque(maxlen=100)

    def settle(self, device: str, pool: str, difficulty: float, outcome: Outcome, now: float) -> None:
        self._latest.append((now, outcome))
        key = outcome.kind, cause_of(outcome)
        for account in (self.total, self.pools[pool], self.devices[device]):
            account.counts[key] += 1
            account.difficulty[outcome.kind] += difficulty
            if outcome.kind == "accepted":
                account.last_accepted, account.last_difficulty, account.last_pool = (
                    time.time(),
                    difficulty,
                    pool,
                )

    def recent_outcomes(self, now: float) -> list[Outcome]:
        return [outcome for moment, outcome in self._latest if now - moment < RECENT]

    def watch(self, device: DeviceStatus, now: float) -> None:
        conduct = self.conduct[device.id]
        before, conduct.seen = conduct.seen, device
        if device.hardware_errors > (before.hardware_errors if before else 0):
            conduct.erred = now
        if device.restarts > (before.restarts if before else 0):
            conduct.restarted = now
        if device.rate or device.state != "mining" or before is None:
            conduct.not_stalled = now
        if device.pool and device.state == "mining":
            self.pool_switches += conduct.pool not in (None, device.pool)
            conduct.pool = device.pool
