"""Difficulty, and the rule that varies it to reach a share rate."""

from fractions import Fraction

from hashrig.algorithm import Algorithm, WorkFormat
from hashrig.algorithm.work import MAX_TARGET, expected_hashes

_SHARES_IN_A_WINDOW = 8
_SHORTEST_WINDOW = 0.25
"""A miner's shares come in bursts, so a shorter time says nothing about its speed."""


def target_of(difficulty: float, work_format: WorkFormat) -> int:
    return min(int(work_format.difficulty_1 * work_format.multiplier / Fraction(difficulty)), MAX_TARGET)


def difficulty_of(target: int, work_format: WorkFormat) -> float:
    return work_format.difficulty_1 * work_format.multiplier / target


def starting_target(algorithm: Algorithm) -> int:
    """A target for about a share a second on a CPU. A high multiplier or a dataset marks a slow hash."""
    most_hashes = 2**14 if algorithm.dataset else 2**20
    return max(target_of(1 / 64, algorithm.format), MAX_TARGET // most_hashes)


class VariableDifficulty:
    """One miner's target. It gets harder after a few shares that come too fast, and easier slowly."""

    def __init__(self, target: int, share_rate: float, now: float) -> None:
        self.target = target
        self._rate = share_rate
        self._easiest = min(target * 16, MAX_TARGET)
        self._start = now
        self._hashes = 0.0
        self._mining = False

    def count_share(self, target: int, now: float) -> None:
        if not self._mining:
            # Until its first share, the miner was compiling or building a dataset.
            self._mining, self._start = True, now
        self._hashes += expected_hashes(target)

    def retarget(self, now: float) -> bool:
        """Whether `target` changed."""
        elapsed, current = now - self._start, expected_hashes(self.target)
        wanted = self._hashes / max(elapsed, _SHORTEST_WINDOW) / self._rate
        if elapsed >= _SHARES_IN_A_WINDOW / self._rate:
            wanted = max(wanted, current / (4 if self._mining else 2))
            self._start, self._hashes = now, 0.0
        elif self._hashes < _SHARES_IN_A_WINDOW * current:
            return False
        if current / 2 < wanted < current * 2:
            return False
        before, self.target = self.target, max(1, min(int(MAX_TARGET / wanted), self._easiest))
        return self.target != before
