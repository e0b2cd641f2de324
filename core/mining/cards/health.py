"""Tells a card that gives wrong results, or too few, from one that is merely unlucky."""

from collections import deque

from hashrig.algorithm.chance import implausible

_RECENT, _TOO_MANY_WRONG = 20, 5
_ENOUGH_EXPECTED = 30
_FAIR_PART = 0.75
_MOST_EXCUSED = 20
"""False results in a row that a kernel's declared rate can excuse."""


class Health:
    """`checked` and `searched` return what is wrong with the card, or None."""

    def __init__(self) -> None:
        self._recent: deque[bool] = deque(maxlen=_RECENT)
        self._expected = 0.0
        self._found = 0
        self._excused = 0.0

    def is_declared(self, wrong: bool, false_rate: float) -> bool:
        """Whether a wrong result is within the kernel's declared rate. Call it for right results too.

        The count of excused results drains at twice that rate, so only a card that errs more often fills it.
        """
        self._excused = max(0.0, self._excused - 2 * false_rate)
        declared = wrong and bool(false_rate) and self._excused < min(_MOST_EXCUSED, 2 + 4000 * false_rate)
        self._excused += declared
        return declared

    def checked(self, right: bool) -> str | None:
        """Note one result that the host has recomputed."""
        self._recent.append(right)
        wrong = self._recent.count(False)
        if wrong >= _TOO_MANY_WRONG:
            return f"{wrong} of its last {len(self._recent)} results were wrong"
        return None

    def searched(self, expected: float, found: int) -> str | None:
        """Note a search that gives `expected` results on average, and gave `found`."""
        self._expected += expected
        self._found += found
        if self._found >= _FAIR_PART * self._expected:
            if self._expected >= _ENOUGH_EXPECTED:
                self._expected, self._found = 0.0, 0
        elif implausible(self._found, self._expected):
            return f"it found {self._found} results where its rate implies {self._expected:.0f}"
        return None
