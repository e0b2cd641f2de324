"""What a policy would have earned over a series of prices, beside never switching and perfect hindsight."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hashrig.config.profit import DAY, Policy
from hashrig.profit.decision import Candidate, Position, decide
from hashrig.profit.tracker import Tracker

Table = NDArray[np.float64]
"""One row for each step, and one column for each pool."""
IDLE = -1


@dataclass(frozen=True)
class Tape:
    """One card's market. Amounts are for a day."""

    names: Sequence[str]
    times: Sequence[float]
    lengths: Sequence[float]
    """The seconds that each step lasts."""
    quotes: Table
    """The revenue in BTC that a poll promised, or NaN where there was no poll."""
    revenue: Table
    """What was really to be had, in the operator's currency."""
    power: Table
    btc_prices: Sequence[float]
    switch_costs: Sequence[float]
    max_ages: Sequence[float]

    @property
    def income(self) -> Table:
        """Of each step, with a last column for idling."""
        earned = (self.revenue - self.power) * np.array(self.lengths)[:, None] / DAY
        return np.pad(earned, ((0, 0), (0, 1)))

    @property
    def tolls(self) -> Table:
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


def score(tape: Tape, choices: Sequence[int]) -> Result:
    path, steps = np.array(choices), np.arange(len(choices))
    changed = np.diff(path, prepend=path[0]) != 0
    earned = tape.income[steps, path] - tape.tolls[steps, path] * changed
    return Result(np.cumsum(earned), int(changed.sum()))


def follow_policy(tape: Tape, policy: Policy) -> Iterator[int]:
    """Through the very filter and decision that a rig uses."""
    trackers, position = [Tracker(late=not quote > 0) for quote in tape.quotes[0]], Position()
    candidates = [
        Candidate(pool, name, rate=1.0, switch_cost=tape.switch_costs[pool])
        for pool, name in enumerate(tape.names)
    ]
    rows = zip(tape.times, tape.quotes.tolist(), tape.power.tolist(), tape.btc_prices, strict=True)
    for now, quotes, powers, btc in rows:
        for candidate, tracker, quote, power, max_age in zip(
            candidates, trackers, quotes, powers, tape.max_ages, strict=True
        ):
            if quote > 0:
                tracker.observe(quote, now, policy.smoothing)
            candidate.price = tracker.price * btc if tracker.price and now - tracker.time <= max_age else None
            candidate.power_cost = power
        position = position.after(decide(candidates, position, now, policy), now)
        yield IDLE if position.pool is None else position.pool


def follow_quotes(tape: Tape, threshold: float) -> Iterator[int]:
    """Take the top quote whenever it leads by more than `threshold`."""
    here, latest = 0, [0.0] * len(tape.names)
    for quotes, powers, btc in zip(tape.quotes.tolist(), tape.power.tolist(), tape.btc_prices, strict=True):
        latest = [new if new > 0 else old for new, old in zip(quotes, latest, strict=True)]
        nets = [quote * btc - power for quote, power in zip(latest, powers, strict=True)]
        if max(nets) - nets[here] > threshold * latest[here] * btc:
            here = nets.index(max(nets))
        yield here


def hindsight(tape: Tape, may_idle: bool) -> list[int]:
    """The best path that there was, switch costs included."""
    columns = len(tape.names) + may_idle
    totals, origins = [0.0] * columns, []
    for income, tolls in zip(tape.income.tolist(), tape.tolls.tolist(), strict=True):
        top = max(totals)
        leader = totals.index(top)
        origins.append([leader if top - tolls[i] > totals[i] else i for i in range(columns)])
        totals = [max(totals[i], top - tolls[i]) + income[i] for i in range(columns)]
    path = [totals.index(max(totals))]
    for origin in reversed(origins[1:]):
        path.append(origin[path[-1]])
    return [IDLE if column == len(tape.names) else column for column in reversed(path)]


POLICY, TOP_QUOTE, THRESHOLD = "these settings", "always the top quote", "plain 3% threshold"
NEVER, BEST_SINGLE, HINDSIGHT = "never switching (first pool)", "best single pool", "perfect hindsight"


def compare(tape: Tape, policy: Policy) -> dict[str, Result]:
    steps, best = len(tape.times), int(tape.income[:, :-1].sum(axis=0).argmax())
    paths = {
        POLICY: list(follow_policy(tape, policy)),
        NEVER: [0] * steps,
        BEST_SINGLE: [best] * steps,
        TOP_QUOTE: list(follow_quotes(tape, 0.0)),
        THRESHOLD: list(follow_quotes(tape, 0.03)),
        HINDSIGHT: hindsight(tape, policy.idle_at_loss),
    }
    return {name: score(tape, path) for name, path in paths.items()}


def captured(results: dict[str, Result], name: str = POLICY) -> float | None:
    """The part that `name` takes of what hindsight gains over the best single pool."""
    base = results[BEST_SINGLE].total
    possible = results[HINDSIGHT].total - base
    return (results[name].total - base) / possible if possible > abs(base) * 1e-9 else None
