"""What one card mines, and why it does not. This does no I/O and has no clock."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from hashrig.config import PoolConfig
from hashrig.config.sections.clocks import CLOCK_KEYS
from hashrig.mining.assignment import Assigner, Assignment
from hashrig.mining.cards.exclusions import Exclusions
from hashrig.mining.messages import FailureKind
from hashrig.mining.snapshot import Pause, State


class Phase(Enum):
    """How far the card's worker process has come."""

    STARTING = auto()
    LOADING = auto()
    READY = auto()
    FAILED = auto()
    """The last worker has ended. Another starts after a pause, if the card has a pool left."""
    STOPPED = auto()


class Event(Enum):
    WORKER_STARTED = auto()
    LOAD_PROGRESSED = auto()
    SELF_TEST_PASSED = auto()
    WORKER_FAILED = auto()
    STOP = auto()


_WITH_A_WORKER = {Event.LOAD_PROGRESSED: Phase.LOADING, Event.WORKER_FAILED: Phase.FAILED}
TRANSITIONS: dict[Phase, dict[Event, Phase]] = {
    Phase.STARTING: {Event.WORKER_STARTED: Phase.STARTING, **_WITH_A_WORKER},
    Phase.LOADING: {Event.SELF_TEST_PASSED: Phase.READY, **_WITH_A_WORKER},
    Phase.READY: _WITH_A_WORKER,
    Phase.FAILED: {Event.WORKER_STARTED: Phase.STARTING, Event.WORKER_FAILED: Phase.FAILED},
}
"""STOP leads from every phase to STOPPED, and nothing leads away from it."""

_PAUSE_REASONS: dict[Pause, str] = {
    "operator": "by the operator",
    "schedule": "outside its schedule",
    "heat": "too hot",
    "loss": "it would mine at a loss",
}
"""Where several apply, the first is shown."""
_RETRIES = {"broken": 5, "unfit": 1, "unusable": 1, "wrong": -1}
"""For workers that never hashed. The last one may still hold memory, so even a misfit gets a retry."""
_CLEAN_RECORD = 600.0
"""Seconds of sound work after which wrong results count as a first offence again."""

Remedy = Literal["restart", "retest", "stock clocks", "leave the pool", "leave the algorithm"]


@dataclass(frozen=True)
class Failure:
    kind: FailureKind
    reason: str
    assignment: Assignment | None = None
    """What the worker was failing at."""
    caches_suspect: bool = False
    """Whether a damaged compiled kernel could be the cause."""


class CardState:
    def __init__(self, assigner: Assigner) -> None:
        self.assigner = assigner
        self.phase, self.detail = Phase.STARTING, ""
        self.pauses: set[Pause] = set()
        self.exclusions = Exclusions()
        self.preferred: tuple[PoolConfig, ...] | None = None
        """Pools that go before the config's order."""
        self.pools: list[int] | None = None
        """The pools that the card may mine, best first. With none it is parked."""
        self.assignment: Assignment | None = None
        """What the card mines now, or would mine if it were not paused."""
        self.next: Assignment | None = None
        """What the worker loads beside `assignment`, to change to it once `next_is_loaded`."""
        self.next_is_loaded = False
        self.algorithm: str | None = None
        """That of the latest assignment."""
        self.job_used_up = False
        self._ranked: tuple[object, object, list[int]] = None, None, []
        """The config's pools, `preferred`, and the place that it gives each, which is slow to find."""
        self.builds_dataset = True
        """Whether a dataset is being built, or a new worker has yet to say that it builds none."""
        self.at_stock: set[str] = set()
        """The algorithms at which the card failed with the config's clocks, and so mines without them."""
        self.false_starts = 0
        """How many workers in a row have ended without hashing."""
        self._wrong_at: dict[str, float] = {}

    def handle(self, event: Event, detail: str = "") -> None:
        """Raises KeyError for an event that cannot happen in this phase."""
        if event is Event.STOP or self.phase is Phase.STOPPED:
            self.phase, self.detail = Phase.STOPPED, ""
        else:
            self.phase, self.detail = TRANSITIONS[self.phase][event], detail

    @property
    def pause(self) -> Pause | None:
        return next((cause for cause in _PAUSE_REASONS if cause in self.pauses), None)

    def set_pause(self, cause: Pause, paused: bool) -> None:
        (self.pauses.add if paused else self.pauses.discard)(cause)

    @property
    def profiles(self) -> dict[str, dict[str, int]]:
        """The settings for each algorithm. At stock the power limit stays, since the supply may need it."""
        return {
            name: {k: v for k, v in profile.items() if name not in self.at_stock or k not in CLOCK_KEYS}
            for name, profile in self.assigner.clocks.items()
        }

    @property
    def clocks(self) -> dict[str, int]:
        """The settings that the card should have now."""
        rests = self.pause or not self.pools or self.phase in (Phase.FAILED, Phase.STOPPED)
        return {} if rests else self.profiles.get(self.algorithm or "", {})

    def prefer(self, pools: tuple[PoolConfig, ...] | None) -> None:
        """With no pools the card idles, and None restores the config's order."""
        self.preferred = pools
        self.set_pause("loss", pools == ())

    def rank_pools(self, now: float) -> list[int]:
        entries, preferred = self.assigner.config.pools, self.preferred or ()
        pools = [index for index, obstacle in self.obstacles(now, {}).items() if not obstacle]
        if self._ranked[0] is not entries or self._ranked[1] is not preferred:
            places = {pool: place for place, pool in reversed(list(enumerate(preferred)))}
            self._ranked = entries, preferred, [places.get(pool, len(entries)) for pool in entries]
        self.pools = sorted(pools, key=self._ranked[2].__getitem__)
        return self.pools

    def obstacles(self, now: float, pool_faults: Mapping[int, str]) -> dict[int, str]:
        """For each pool that the card is set up for: why it cannot mine there now, or else nothing."""
        excluded, only = self.exclusions.in_force(now), self.assigner.settings.algorithm
        return {
            index: excluded.get(index) or excluded.get(pool.algorithm) or pool_faults.get(index, "")
            for index, pool in enumerate(self.assigner.config.pools)
            if only in (None, pool.algorithm)
        }

    def assign(self, best: Assignment | None, meanwhile: Assignment | None = None) -> None:
        """Mine `best`. If it needs another kernel, mine `meanwhile`, from the old pool, while that loads."""
        overlap = self.phase is Phase.READY and not self.pause
        if overlap and best and meanwhile and best.needs != meanwhile.needs:
            self.next_is_loaded &= self.next is not None and self.next.needs == best.needs
            self.assignment, self.next = (best, None) if self.next_is_loaded else (meanwhile, best)
        else:
            self.assignment, self.next, self.next_is_loaded = best, None, False
        self.algorithm = self.assignment.algorithm if self.assignment else self.algorithm

    def fail(self, failure: Failure, hashed: bool, algorithm_seconds: float, clocked: bool = False) -> Remedy:
        """Decide what follows a worker's end. `algorithm_seconds` is the card's total in that algorithm.

        `clocked` is whether the card had taken clocks from the config.
        """
        self.handle(Event.WORKER_FAILED, failure.reason)
        self.builds_dataset = True
        self.false_starts = 0 if hashed else self.false_starts + 1
        if failure.assignment is None or self.false_starts <= _RETRIES[failure.kind]:
            return "restart"
        if (
            clocked
            and failure.kind in ("wrong", "broken")
            and failure.assignment.algorithm not in self.at_stock
        ):
            self.at_stock.add(failure.assignment.algorithm)
            self.false_starts = 0
            return "stock clocks"
        if failure.kind == "wrong":
            last = self._wrong_at.get(failure.assignment.algorithm)
            self._wrong_at[failure.assignment.algorithm] = algorithm_seconds
            if last is None or algorithm_seconds - last > _CLEAN_RECORD:
                return "retest"
        self.false_starts = 0
        return "leave the pool" if failure.kind == "unfit" else "leave the algorithm"

    def forget_failures(self) -> None:
        self.exclusions.clear()
        self._wrong_at.clear()
        self.at_stock.clear()

    def shown(self, rate: float, now: float) -> tuple[State, str]:
        """The state that the operator sees, and its reason."""
        if self.phase is Phase.STOPPED:
            return "stopped", ""
        if self.pools == []:
            return "parked", "; ".join(self.exclusions.in_force(now).values()) or "no pool has its algorithm"
        if self.pause:
            return "paused", _PAUSE_REASONS[self.pause]
        if self.phase in (Phase.FAILED, Phase.LOADING):
            return "restarting" if self.phase is Phase.FAILED else "loading", self.detail
        if self.assignment is None:
            return "waiting", "no pool has a job"
        if self.phase is Phase.STARTING:
            return "starting", ""
        return ("waiting", "the job is used up") if self.job_used_up and not rate else ("mining", "")
