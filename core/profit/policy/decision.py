"""Decides which pool one card should mine. The same figures always give the same decision."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from hashrig.config.sections.profit import Policy

Action = Literal["stay", "switch", "idle", "priority", "benchmark", "wait"]


@dataclass
class Candidate:
    """A pool, as one card sees it. Amounts are for a day, in the operator's currency."""

    pool: int
    name: str
    algorithm: str = ""
    rate: float | None = None
    price: float | None = None
    """What a rate of one hash a second earns."""
    fee: float = 0.0
    """A fraction, like `accepted`."""
    accepted: float = 1.0
    power_cost: float = 0.0
    switch_cost: float = 0.0
    """Seconds of hashing that it takes to change to it."""
    watts: float | None = None
    age: float | None = None
    """The age of the price, in seconds."""
    source: str = ""
    """Where the price is from, or why there is none."""
    unlisted: bool = False
    """Whether its feeds answer and yet have no price for it."""
    obstacle: str = ""
    """Why the card cannot mine it."""
    pending: float | None = None
    """A quoted price that does not count yet."""
    provisional: bool = False
    """Whether the price rests on the feed's first few replies alone."""

    @property
    def revenue(self) -> float | None:
        """What is left after the fee and the shares that are not accepted."""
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
    """The rule that decided. It stays the same while only the figures change."""
    sentence: str
    provisional: bool = False
    """Whether a price that went into it was provisional."""


@dataclass(frozen=True)
class Evaluation:
    """One card's candidates at one time, and the decision among them."""

    time: float
    device: str
    decision: Decision
    candidates: list[Candidate]
    dry_run: bool
    money: str
    """The unit of the amounts, in words."""


@dataclass(frozen=True, slots=True)
class Position:
    """The pool that the decisions so far have given a card, and since when."""

    pool: int | None = None
    idle: bool = False
    since: float = -math.inf

    def after(self, decision: Decision, now: float) -> "Position":
        """A choice that was made with no prices, or with provisional ones, may be undone at once."""
        since = -math.inf if decision.provisional else now
        if decision.action == "switch":
            return Position(decision.pool, False, since)
        if decision.action == "idle" and not self.idle:
            return Position(None, True, since)
        return Position(decision.pool) if decision.action == "priority" else self


@dataclass(slots=True)
class _Priced:
    candidate: Candidate
    revenue: float
    net: float


def decide(candidates: Sequence[Candidate], position: Position, now: float, policy: Policy) -> Decision:
    """`candidates` are in order of priority, which breaks ties."""
    decision = _decide(candidates, position, now, policy)
    if decision.action in ("switch", "idle") and any(c.provisional and c.price for c in candidates):
        return replace(decision, provisional=True)
    return decision


def _decide(candidates: Sequence[Candidate], position: Position, now: float, policy: Policy) -> Decision:
    here = first = None
    best = present = None
    for candidate in candidates:
        if candidate.obstacle:
            continue
        revenue, first = candidate.revenue, first or candidate
        if revenue is None and candidate.price is not None:
            sentence = f"Measure {candidate.algorithm} on {candidate.name}: its rate is not known yet."
            return Decision("benchmark", candidate.pool, "no rate", sentence)
        priced = None if revenue is None else _Priced(candidate, revenue, revenue - candidate.power_cost)
        if priced and (best is None or priced.net > best.net):
            best = priced
        if candidate.pool == position.pool:
            here, present = candidate, priced
    stay_left = position.since + policy.min_stay - now
    if first is None:
        return Decision("wait", None, "no pool", "Wait: the card can mine none of the pools just now.")
    if position.idle and policy.idle_at_loss:
        return _from_idle(best, stay_left, policy)
    if here is None or (here.unlisted and best):
        left = next((c for c in candidates if c.pool == position.pool), None)
        return _first_choice(candidates, first, best, left, policy)
    if present is None or best is None:
        sentence = f"Stay on {here.name}: it has no price to compare with ({here.source})."
        return Decision("stay", here.pool, "no price", sentence)
    return _stay_or_switch(candidates, present, best, stay_left, policy)


def _better_but_ruled_out(candidates: Sequence[Candidate], best: _Priced) -> Candidate | None:
    better = [(net, c) for c in candidates if c.obstacle and (net := c.net) is not None and net > best.net]
    return max(better, key=lambda pair: pair[0])[1] if better else None


def _earns_most(better: Candidate | None) -> str:
    if better is None:
        return "it earns the most"
    return f"{better.name} would earn more but is ruled out ({better.obstacle}), and this is the next best"


def _idle() -> Decision:
    return Decision("idle", None, "loss", "Idle: power costs more than any pool pays.")


def _at_a_loss(best: _Priced, policy: Policy) -> bool:
    return policy.idle_at_loss and best.net < -best.revenue * policy.margin / 100


def _from_idle(best: _Priced | None, stay_left: float, policy: Policy) -> Decision:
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


def _first_choice(
    candidates: Sequence[Candidate],
    first: Candidate,
    best: _Priced | None,
    left: Candidate | None,
    policy: Policy,
) -> Decision:
    cause = f", and {left.name} is ruled out ({left.obstacle or left.source})" if left else ""
    if best is None:
        sentence = f"Mine {first.name}, in priority order: no pool has a price{cause}."
        return Decision("priority", first.pool, "no price", sentence)
    if _at_a_loss(best, policy):
        return _idle()
    better = _better_but_ruled_out(candidates, best)
    sentence = f"Mine {best.candidate.name}: {_earns_most(better)}{'' if better is left else cause}."
    return Decision("switch", best.candidate.pool, "best", sentence)


def _stay_or_switch(
    candidates: Sequence[Candidate], present: _Priced, best: _Priced, stay_left: float, policy: Policy
) -> Decision:
    """The margin is a part of the revenue, since a small net would magnify every change of price."""
    here, there, gain = present.candidate, best.candidate, best.net - present.net

    def stay(why: str, reason: str) -> Decision:
        return Decision("stay", here.pool, why, f"Stay on {here.name}: {reason}.")

    waiting = "the minimum stay has {:.0f} s to run"
    if _at_a_loss(best, policy):
        if stay_left > 0:
            return stay("minimum stay", f"it mines at a loss, but {waiting.format(stay_left)}")
        return _idle()
    if gain <= 0:
        return stay("best", _earns_most(_better_but_ruled_out(candidates, best)))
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
