"""Decides when a failed pool is tried again, and when it is preferred again. The caller gives the time."""

import random

from hashrig.pools import Stage

REJECTS_IN_A_ROW = 10
SLOW_REJECTS_IN_A_ROW = 3
"""Where shares are rare, this many rejects are a failure once the time-out has passed since the first."""
FIRST_RETRY_SECONDS = 0.25
LOGIN_RETRY_SECONDS = 5.0
LAST_RETRY_SECONDS = 30.0
JITTER_SECONDS = 2.0
MAX_PROBATION_SECONDS = 1800.0
_DROPS_ALLOWED = 2
_MAX_DOUBLINGS = 20


class RetrySchedule:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self.rejects = 0
        self.probation_ends = 0.0
        """Until then the pool is used only where no other is ready."""
        self._first_reject = 0.0
        self._failures = self._drops = self._probations = 0

    def accepted(self) -> None:
        self.rejects = self._failures = self._drops = self._probations = 0
        self.probation_ends = 0.0

    def rejected(self, now: float) -> None:
        if not self.rejects:
            self._first_reject = now
        self.rejects += 1

    @property
    def rejecting_at(self) -> float | None:
        """The time at which the run of rejects becomes a failure, unless a share is accepted first."""
        if self.rejects >= REJECTS_IN_A_ROW:
            return self._first_reject
        return self._first_reject + self._timeout if self.rejects >= SLOW_REJECTS_IN_A_ROW else None

    def failed(self, stage: Stage, now: float, ready_since: float | None) -> float:
        """Note a failure, and return the seconds until the next try."""
        self.rejects = 0
        if ready_since is not None:
            self._consider_probation(stage, now, lasted=now - ready_since)
        delay = FIRST_RETRY_SECONDS * 2.0 ** min(self._failures, _MAX_DOUBLINGS)
        self._failures += 1
        if stage == "login":
            delay = max(delay, LOGIN_RETRY_SECONDS)
        return min(delay, LAST_RETRY_SECONDS, self._timeout)

    def jitter(self) -> float:
        """Seconds to add to any wait. A farm's rigs fail together, and must not all return at once."""
        return random.uniform(0, min(JITTER_SECONDS, self._timeout / 4))

    def _consider_probation(self, stage: Stage, now: float, lasted: float) -> None:
        """A pool that failed after its login would pass the next login too, so a login cannot clear it."""
        if lasted >= self._timeout:
            self._failures = self._drops = 0
        if stage == "connect":
            self._drops += 1
            if self._drops <= _DROPS_ALLOWED:
                return
        seconds = self._timeout * 2.0 ** min(self._probations, _MAX_DOUBLINGS)
        self.probation_ends = now + min(seconds, MAX_PROBATION_SECONDS)
        self._probations += 1
