"""The pools (by index) and algorithms (by name) that a card has failed at, and leaves for now."""

from typing import NamedTuple

FIRST_EXCLUSION, LONGEST_EXCLUSION = 300.0, 6 * 3600.0


class _Exclusion(NamedTuple):
    reason: str
    seconds: float
    until: float


class Exclusions(dict[int | str, _Exclusion]):
    def add(self, subject: int | str, reason: str, now: float) -> float:
        """Return the seconds until the next try, which double each time."""
        last = self.get(subject)
        again = last and now < last.until + LONGEST_EXCLUSION
        seconds = min(2 * last.seconds, LONGEST_EXCLUSION) if last and again else FIRST_EXCLUSION
        self[subject] = _Exclusion(reason, seconds, now + seconds)
        return seconds

    def in_force(self, now: float) -> dict[int | str, str]:
        return {subject: entry.reason for subject, entry in self.items() if now < entry.until}
