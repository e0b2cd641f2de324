"""Measures the hashing time that a change of pool loses: the gap, and the old kernel's slowing before it."""


class SwitchTimer:
    def __init__(self) -> None:
        self._last_report = 0.0
        self._old_rate = 0.0
        self._covered_until: float | None = None
        """The moment by which the old rate would have done the hashes that were reported since `start`."""

    def start(self, old_rate: float) -> None:
        """With a rate of 0, nothing is measured."""
        self._old_rate, self._covered_until = old_rate, self._last_report if old_rate else None

    def cancel(self) -> None:
        self._covered_until = None

    def reported(self, hashes: int, now: float) -> None:
        self._last_report = now
        if self._covered_until is not None:
            self._covered_until += hashes / self._old_rate

    def stop(self, now: float) -> float | None:
        """Return the seconds lost, if a change was being measured."""
        covered, self._covered_until = self._covered_until, None
        return None if covered is None else round(max(0.0, now - covered), 3)
