"""Which pool one card should mine. Pure: the same figures always give the same decision."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from hashrig.config.profit import Policy

Action = Literal["stay", "switch", "idle", "priority", "benchmark", "wait"]


@dataclass(slots=True)
class Candidate:
    """A pool, as one card sees it. Amounts are for a day, in the operator's currency."""

    pool: int
    name: str
    algorithm: str = ""
    rate: float | None = None
    price: float | None = None
    """For one hash a second."""
    fee: float = 0.0
    """A fraction, like `accepted`."""
    accepted: float = 1.0
    power_cost: float = 0.0
    switch_cost: float = 0.0
    """Seconds of hashing that it takes to change to it."""
    watts: float | None = None
    age: float | None = None
    """Of the price, in seconds."""
    source: str = ""
    """Where the price is from, or why there is none."""
    unlisted: bool = False
    """Its feeds answer, and have no price for it."""
    obstacle: str = ""
    """Why the card cannot mine it."""

    @property
    def revenue(self) -> float | None:
        """After the fee and the shares that are not accepted."""
        if self.rate is None or self.price is None:
            return None
        return self.rate * self.price * (1 - self.fee) * self.accepted

    @property
    def net(self) -> float | None:
        revenue = self.revenue
        return None if revenue is None else revenue - self.power_cost


@dataclass(frozen=True, slots=True)
class Decision:
    action: Action
    pool: int | None
    why: str
    """Names the rule that decided, and stays the same while only the figures change."""
    sentence: str


@dataclass(frozen=True, slots=True)
class Position:
    """Where decisions have put a card, and when."""

    pool: int | None = None
    idle: bool = False
    since: float = -math.inf

    def after(self, decision: Decision, now: float) -> "Position":
        """A pool that was taken for want of prices may be left at once."""
        if decision.action == "switch":
            return Position(decision.pool, False, now)
        if decision.action == "idle" and not self.idle:
            return Position(None, True, now)
        return Position(decision.pool) if decision.action == "priority" else self


@dataclass(slots=True)
class _Offer:
    candidate: Candidate
    revenue: float
    net: float


def decide(candidates: Sequence[Candidate], position: Position, now: float, policy: Policy) -> Decision:
    """`candidates` are in order of priority, which breaks ties."""
    here = first = None
    best = present = None
    for candidate in candidates:
        if candidate.obstacle:
            continue
        revenue, first = candidate.revenue, first or candidate
        if revenue is None and candidate.price is not None:
            sentence = f"Measure {candidate.algorithm} on {candidate.name}: its rate is not known yet."
            return Decision("benchmark", candidate.pool, "no rate", sentence)
        offer = None if revenue is None else _Offer(candidate, revenue, revenue - candidate.power_cost)
        if offer and (best is None or offer.net > best.net):
            best = offer
        if candidate.pool == position.pool:
            here, present = candidate, offer
    stay_left = position.since + policy.min_stay - now
    if first is None:
        return Decision("wait", None, "no pool", "Wait: the card can mine none of the pools just now.")
    if position.idle and policy.idle_at_loss:
        return _from_idle(best, stay_left, policy)
    if here is None or (here.unlisted and best):
        left = next((c for c in candidates if c.pool == position.pool), None)
        return _afresh(first, best, left, policy)
    if present is None or best is None:
        sentence = f"Stay on {here.name}: it has no price to compare with ({here.source})."
        return Decision("stay", here.pool, "no price", sentence)
    return _weigh(present, best, stay_left, policy)


def _idle() -> Decision:
    return Decision("idle", None, "loss", "Idle: power costs more than any pool pays.")


def _at_a_loss(best: _Offer, policy: Policy) -> bool:
    return policy.idle_at_loss and best.net < -best.revenue * policy.margin / 100


def _from_idle(best: _Offer | None, stay_left: float, policy: Policy) -> Decision:
    if best is None:
        return Decision("idle", None, "no price", "Stay idle: there is no price to show a profit.")
    if best.net < 0:
        return _idle()
    name = best.candidate.name
    if best.net <= best.revenue * policy.margin / 100:
        sentence = f"Stay idle: {name} covers its power by less than the margin of {policy.margin:g}%."
        return Decision("idle", None, "margin", sentence)
    if stay_left > 0:
        sentence = f"Stay idle: {name} pays, but the minimum stay has {stay_left:.0f} s to run."
        return Decision("idle", None, "minimum stay", sentence)
    return Decision(
        "switch", best.candidate.pool, "profit", f"Mine {name}: it pays more than its power costs."
    )


def _afresh(first: Candidate, best: _Offer | None, left: Candidate | None, policy: Policy) -> Decision:
    cause = f", and {left.name} is ruled out ({left.obstacle or left.source})" if left else ""
    if best is None:
        sentence = f"Mine {first.name}, in priority order: no pool has a price{cause}."
        return Decision("priority", first.pool, "no price", sentence)
    if _at_a_loss(best, policy):
        return _idle()
    sentence = f"Mine {best.candidate.name}: it earns the most{cause}."
    return Decision("switch", best.candidate.pool, "best", sentence)


def _weigh(present: _Offer, best: _Offer, stay_left: float, policy: Policy) -> Decision:
    """The margin is a part of revenue, since a small net would magnify every wobble."""
    here, there, gain = present.candidate, best.candidate, best.net - present.net

    def stay(why: str, reason: str) -> Decision:
        return Decision("stay", here.pool, why, f"Stay on {here.name}: {reason}.")

    waiting = "the minimum stay has {:.0f} s to run"
    if _at_a_loss(best, policy):
        if stay_left > 0:
            return stay("minimum stay", f"it mines at a loss, but {waiting.format(stay_left)}")
        return _idle()
    if gain <= 0:
        return stay("best", "it earns the most")
    percent = 100 * gain / present.revenue if present.revenue else math.inf
    lead, payback = f"{there.name} would add {percent:.1f}%", there.switch_cost * best.revenue / gain
    if percent <= policy.margin:
        return stay("margin", f"{lead}, which does not clear the margin of {policy.margin:g}%")
    if payback > policy.horizon:
        return stay(
            "horizon", f"{lead}, but would take {payback:.0f} s to repay the switch, not {policy.horizon:g}"
        )
    if stay_left > 0:
        return stay("minimum stay", f"{lead}, but {waiting.format(stay_left)}")
    sentence = f"Switch from {here.name}: {lead}, and repays the switch in {payback:.1f} s."
    return Decision("switch", there.pool, "gain", sentence)
