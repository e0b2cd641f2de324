"""What a policy would have earned over a series of prices, beside never switching and perfect hindsight."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hashrig.config.sections.profit import DAY, Policy
from hashrig.profit.policy.decision import Candidate, Position, decide
from hashrig.profit.prices.filter import PriceFilter

Table = NDArray[np.float64]
"""One row for each step, and one column for each pool."""
IDLE = -1


@dataclass(frozen=True)
class PriceSeries:
    """What each pool offered one card at each step of time. Amounts are for a day."""

    names: Sequence[str]
    times: Sequence[float]
    lengths: Sequence[float]
    """The seconds that each step lasts."""
    quotes: Table
    """The revenue that a poll promised, or NaN where there was no poll."""
    revenue: Table
    """The revenue that was really paid, in the operator's currency."""
    power: Table
    btc_prices: Sequence[float]
    switch_costs: Sequence[float]
    max_ages: Sequence[float]
    in_btc: Sequence[bool] | bool = True
    """Whether each pool's quotes are in BTC, and not in the operator's currency."""

    @property
    def exchange_rates(self) -> Table:
        """What each quote is multiplied by, to be in the operator's currency."""
        return np.where(
            np.broadcast_to(self.in_btc, self.quotes.shape), np.array(self.btc_prices)[:, None], 1.0
        )

    @property
    def income(self) -> Table:
        """What each step earns, with a last column for idling."""
        earned = (self.revenue - self.power) * np.array(self.lengths)[:, None] / DAY
        return np.pad(earned, ((0, 0), (0, 1)))

    @property
    def switch_losses(self) -> Table:
        """What it costs to change to each column."""
        return np.pad(self.revenue * np.array(self.switch_costs) / DAY, ((0, 0), (0, 1)))


@dataclass(frozen=True)
class Result:
    earned: Table
    """The total so far, after each step."""
    switches: int

    @property
    def total(self) -> float:
        return float(self.earned[-1])


def score(series: PriceSeries, choices: Sequence[int]) -> Result:
    path, steps = np.array(choices), np.arange(len(choices))
    changed = np.diff(path, prepend=path[0]) != 0
    earned = series.income[steps, path] - series.switch_losses[steps, path] * changed
    return Result(np.cumsum(earned), int(changed.sum()))


def follow_policy(series: PriceSeries, policy: Policy) -> Iterator[int]:
    """Choose with the same price filter and decision that a rig uses."""
    filters, position = [PriceFilter(late=not quote > 0) for quote in series.quotes[0]], Position()
    candidates = [
        Candidate(pool, name, rate=1.0, switch_cost=series.switch_costs[pool])
        for pool, name in enumerate(series.names)
    ]
    rows = zip(
        series.times,
        series.quotes.tolist(),
        series.power.tolist(),
        series.exchange_rates.tolist(),
        strict=True,
    )
    for now, quotes, powers, rates in rows:
        for candidate, price_filter, quote, power, rate, max_age in zip(
            candidates, filters, quotes, powers, rates, series.max_ages, strict=True
        ):
            if quote > 0:
                price_filter.observe(quote, now, policy.smoothing)
            candidate.price = (
                price_filter.price * rate
                if price_filter.price and now - price_filter.time <= max_age
                else None
            )
            candidate.power_cost, candidate.provisional = power, price_filter.provisional
        position = position.after(decide(candidates, position, now, policy), now)
        yield IDLE if position.pool is None else position.pool


def follow_quotes(series: PriceSeries, threshold: float) -> Iterator[int]:
    """Take the top quote whenever it leads by more than `threshold`."""
    here, latest = 0, [0.0] * len(series.names)
    for quotes, powers, rates in zip(
        series.quotes.tolist(), series.power.tolist(), series.exchange_rates.tolist(), strict=True
    ):
        latest = [new if new > 0 else old for new, old in zip(quotes, latest, strict=True)]
        nets = [quote * rate - power for quote, rate, power in zip(latest, rates, powers, strict=True)]
        if max(nets) - nets[here] > threshold * latest[here] * rates[here]:
            here = nets.index(max(nets))
        yield here


def hindsight(series: PriceSeries, may_idle: bool) -> list[int]:
    """Find the choices that would have earned the most, switch costs included."""
    columns = len(series.names) + may_idle
    totals, origins = [0.0] * columns, []
    for income, switch_losses in zip(series.income.tolist(), series.switch_losses.tolist(), strict=True):
        top = max(totals)
        leader = totals.index(top)
        origins.append([leader if top - switch_losses[i] > totals[i] else i for i in range(columns)])
        totals = [max(totals[i], top - switch_losses[i]) + income[i] for i in range(columns)]
    path = [totals.index(max(totals))]
    for origin in reversed(origins[1:]):
        path.append(origin[path[-1]])
    return [IDLE if column == len(series.names) else column for column in reversed(path)]


POLICY, TOP_QUOTE, THRESHOLD = "these settings", "always the top quote", "plain 3% threshold"
NEVER, BEST_SINGLE, HINDSIGHT = "never switching (first pool)", "best single pool", "perfect hindsight"


def compare(series: PriceSeries, policy: Policy) -> dict[str, Result]:
    steps, best = len(series.times), int(series.income[:, :-1].sum(axis=0).argmax())
    paths = {
        POLICY: list(follow_policy(series, policy)),
        NEVER: [0] * steps,
        BEST_SINGLE: [best] * steps,
        TOP_QUOTE: list(follow_quotes(series, 0.0)),
        THRESHOLD: list(follow_quotes(series, 0.03)),
        HINDSIGHT: hindsight(series, policy.idle_at_loss),
    }
    return {name: score(series, path) for name, path in paths.items()}


def captured(results: dict[str, Result], name: str = POLICY) -> float | None:
    """The part that `name` takes of what hindsight gains over the best single pool."""
    base = results[BEST_SINGLE].total
    possible = results[HINDSIGHT].total - base
    return (results[name].total - base) / possible if possible > abs(base) * 1e-9 else None
