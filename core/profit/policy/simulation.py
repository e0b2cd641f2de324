"""Simulated prices: 30 days of one-minute polls of four algorithms that pay the same on average."""

import math

import numpy as np

from hashrig.config.sections.profit import FeedConfig
from hashrig.profit.policy.replay import PriceSeries

DAYS, ALGORITHMS = 30, 4
_POLLS_A_DAY = 1440
_HALF_LIFE, _OUTAGE = 360, 60
"""In polls."""
_SPREAD, _NOISE = 0.15, 0.03
_SWITCH_SECONDS = 30.0


def simulate(seed: int) -> PriceSeries:
    """A day's income is about 1."""
    random, shape = np.random.default_rng(seed), (DAYS * _POLLS_A_DAY, ALGORITHMS)
    keep, levels = 0.5 ** (1 / _HALF_LIFE), random.normal(0, _SPREAD, shape)
    levels[1:] *= math.sqrt(1 - keep**2)
    for step in range(1, len(levels)):
        levels[step] += keep * levels[step - 1]
    revenue = np.exp(levels)
    quotes = revenue * random.normal(1, _NOISE, shape)
    for day in quotes.reshape(DAYS, _POLLS_A_DAY, ALGORITHMS):
        for algorithm in range(ALGORITHMS):
            polls = int(random.integers(1, 4))
            start = int(random.integers(_POLLS_A_DAY - polls + 1))
            day[start : start + polls, algorithm] *= 10 * 200 ** random.random()
        start = int(random.integers(_POLLS_A_DAY - _OUTAGE + 1))
        day[start : start + _OUTAGE] = np.nan
    steps = len(quotes)
    return PriceSeries(
        names=[f"algorithm {index + 1}" for index in range(ALGORITHMS)],
        times=[60.0 * step for step in range(steps)],
        lengths=[60.0] * steps,
        quotes=quotes,
        revenue=revenue,
        power=np.zeros(shape),
        btc_prices=[1.0] * steps,
        switch_costs=[_SWITCH_SECONDS] * ALGORITHMS,
        max_ages=[FeedConfig(kind="simulated").max_age] * ALGORITHMS,
    )
