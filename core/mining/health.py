"""Tells a card that lies, or has gone quiet, from one that is merely unlucky."""

import math
from collections import deque

_RECENT, _TOO_MANY_WRONG = 20, 5
_ENOUGH_EXPECTED = 30
_FAIR_PART = 0.75
_LOG_CHANCE = -25
"""A sound card looks this bad less than once in 10 ** 10 tests."""


class Health:
    """Each method returns what is wrong with the card, or None."""

    def __init__(self) -> None:
        self._recent: deque[bool] = deque(maxlen=_RECENT)
        self._expected = 0.0
        self._found = 0

    def checked(self, right: bool) -> str | None:
        """The host has recomputed one result."""
        self._recent.append(right)
        wrong = self._recent.count(False)
        if wrong >= _TOO_MANY_WRONG:
            return f"{wrong} of its last {len(self._recent)} results were wrong"
        return None

    def searched(self, expected: float, found: int) -> str | None:
        """The card has searched enough for `expected` results on average."""
        self._expected += expected
        self._found += found
        if self._found >= _FAIR_PART * self._expected:
            if self._expected >= _ENOUGH_EXPECTED:
                self._expected, self._found = 0.0, 0
        elif _log_chance_of_so_few(self._found, self._expected) < _LOG_CHANCE:
            return f"it found {self._found} results where its rate implies {self._expected:.0f}"
        return None


def _log_chance_of_so_few(found: int, expected: float) -> float:
    """Chernoff's bound on the lower tail of a Poisson distribution."""
    return found - expected + (found * math.log(expected / found) if found else 0)
