"""A pool's record: when to try it again, and whether to prefer it again once it is back. Has no clock."""

import re

from hashrig.pools.context import Context
from hashrig.pools.events import Stage

REJECTS_IN_A_ROW = 10
SLOW_REJECTS_IN_A_ROW = 3
"""Where shares are rare, this many are enough once the time-out has passed since the first."""
FIRST_RETRY_SECONDS = 0.25
LOGIN_RETRY_SECONDS = 5.0
LAST_RETRY_SECONDS = 30.0
MAX_PROBATION_SECONDS = 1800.0
_DROPS_FORGIVEN = 2
_MAX_DOUBLINGS = 20


class Health:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self.rejects = 0
        self.probation_ends = 0.0
        """Until then the pool is used only where no other is ready."""
        self._first_reject = 0.0
        self._failures = self._drops = self._strikes = 0

    def accepted(self) -> None:
        self.rejects = self._failures = self._drops = self._strikes = 0
        self.probation_ends = 0.0

    def rejected(self, now: float) -> None:
        if not self.rejects:
            self._first_reject = now
        self.rejects += 1

    @property
    def rejecting_at(self) -> float | None:
        """When the run of rejects is a failure, unless a share is accepted first."""
        if self.rejects >= REJECTS_IN_A_ROW:
            return self._first_reject
        return self._first_reject + self._timeout if self.rejects >= SLOW_REJECTS_IN_A_ROW else None

    def failed(self, stage: Stage, now: float, ready_since: float | None) -> float:
        """Note a failure, and return the seconds until the next try."""
        self.rejects = 0
        if ready_since is not None:
            self._judge(stage, now, lasted=now - ready_since)
        delay = FIRST_RETRY_SECONDS * 2.0 ** min(self._failures, _MAX_DOUBLINGS)
        self._failures += 1
        if stage == "login":
            delay = max(delay, LOGIN_RETRY_SECONDS)
        return min(delay, LAST_RETRY_SECONDS, self._timeout)

    def _judge(self, stage: Stage, now: float, lasted: float) -> None:
        """A pool that failed after its login would pass a login again, so that proves nothing."""
        if lasted >= self._timeout:
            self._failures = self._drops = 0
        if stage == "connect":
            self._drops += 1
            if self._drops <= _DROPS_FORGIVEN:
                return
        seconds = self._timeout * 2.0 ** min(self._strikes, _MAX_DOUBLINGS)
        self.probation_ends = now + min(seconds, MAX_PROBATION_SECONDS)
        self._strikes += 1


def likely_cause(context: Context, reason: str) -> str:
    """Why a pool would keep rejecting shares that the host has verified."""
    for pattern, cause in (
        (r"unauthori[sz]ed|not (authori[sz]|subscrib)ed|banned", "the pool does not accept this login"),
        (r"duplicate", "another rig is doing the same work, as behind a proxy that gives all one extranonce"),
        (r"stale|job not found|expired", "the pool's jobs are out of date, or the connection is very slow"),
        (r"\bn?time\b", "the pool does not allow the time in its jobs to be rolled, or its clock is wrong"),
    ):
        if re.search(pattern, reason, re.IGNORECASE):
            return cause
    algorithm = context.algorithm
    others = " or ".join(algorithm.confused_with) or "another algorithm"
    causes = [f"the pool mines {others} rather than {algorithm.name}"]
    if not context.pool.address.http:
        multiplier = (
            f"its difficulty multiplier is not {float(context.multiplier):g} (set difficulty_multiplier)"
        )
        # Ethash pools agree on the multiplier, so there the algorithm is the likelier mistake.
        causes.insert(1 if algorithm.dataset else 0, multiplier)
        if context.format.family == "bitcoin":
            causes.append(f"its coinbase hash is not {context.format.coinbase_hash} (set coinbase_hash)")
    return ", or ".join(causes)
