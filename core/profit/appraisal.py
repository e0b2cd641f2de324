"""Joins a card's measurements with the market's prices, into the candidates of a decision."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from hashrig.mining.snapshot import Shares
from hashrig.profit.decision import Candidate, Decision
from hashrig.profit.market import Market
from hashrig.profit.rates import Rates

UNMEASURED_SWITCH = 3.0
"""Seconds, until the card has made that switch once."""
_SHARES_ON_TRUST = 50


@dataclass(frozen=True)
class Verdict:
    """One card's decision, with all that went into it."""

    time: float
    device: str
    decision: Decision
    candidates: list[Candidate]
    dry_run: bool
    money: str


def accepted_share(shares: Shares) -> float:
    """A pool starts with some shares to its credit, so that one early reject does not condemn it."""
    return (shares.accepted + _SHARES_ON_TRUST) / (shares.found - shares.pending + _SHARES_ON_TRUST)


def appraise(
    market: Market, rates: Rates, obstacles: Mapping[int, str], accepted: Mapping[int, float], now: float
) -> list[Candidate]:
    """`obstacles` has every pool that the card is set up for, with "" for those that it can mine."""
    candidates = []
    for pool, obstacle in obstacles.items():
        candidate = replace(market.candidate(pool, now), obstacle=obstacle, accepted=accepted.get(pool, 1.0))
        if known := rates.get(candidate.algorithm):
            candidate.rate, candidate.watts = known.rate, known.watts or market.profit.watts
            candidate.power_cost = market.power_cost(candidate.watts, now)
            candidate.switch_cost = UNMEASURED_SWITCH if known.switch_cost is None else known.switch_cost
        candidates.append(candidate)
    return candidates
