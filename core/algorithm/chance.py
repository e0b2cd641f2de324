"""Bounds on counts that vary by chance, such as a range's hits or a kernel's declared false results."""

import itertools
import math

_LOG_CHANCE = -25
"""A sound card is outside these bounds less than once in 10 ** 10 tests."""


def implausible(count: int, expected: float) -> bool:
    """Whether a Poisson count is too far from its mean, on either side, by Chernoff's bound."""
    if not expected:
        return count > 0
    return count - expected + (count * math.log(expected / count) if count else 0) < _LOG_CHANCE


def most_plausible(expected: float) -> int:
    """The highest count that chance explains."""
    return next(count for count in itertools.count(int(expected)) if implausible(count + 1, expected))
