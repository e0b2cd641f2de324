"""Says why a card mines what it does."""

from collections.abc import Callable, Sequence

from hashrig.algorithm.registry import unit_of
from hashrig.config.sections.profit import ProfitConfig
from hashrig.mining.snapshot import DeviceStatus, PoolStatus
from hashrig.monitor.status.model import Candidate, Choice
from hashrig.profit.policy.decision import Evaluation
from hashrig.profit.prices.market import kwh_a_day


def explain(
    device: DeviceStatus,
    pools: Sequence[PoolStatus],
    evaluation: Evaluation | None,
    profit: ProfitConfig | None,
    clean: Callable[[str], str],
) -> Choice:
    """`clean` is applied to all that may hold a pool's or a feed's words."""
    rule, sentence = _reason(device, pools, None if evaluation is None or evaluation.dry_run else evaluation)
    if profit and evaluation and rule == "profit" and evaluation.decision.action == "idle":
        sentence += _start_condition(evaluation, profit)
    currency = profit.currency if profit else None
    priced = {candidate.pool: candidate for candidate in evaluation.candidates} if evaluation else {}
    candidates = []
    for index, obstacle in device.options.obstacles.items():
        figures = priced.get(index)
        candidates.append(
            Candidate(
                pool=pools[index].name,
                algorithm=pools[index].algorithm,
                chosen=index == device.options.pool,
                obstacle=clean(figures.obstacle if figures else obstacle),
                rate=figures.rate if figures else None,
                unit=unit_of(pools[index].algorithm),
                revenue=figures.revenue if figures else None,
                power_cost=figures.power_cost if figures and figures.rate else None,
                net=figures.net if figures else None,
                source=clean(figures.source) if figures else "",
                price=figures.price if figures else None,
                pending_price=figures.pending if figures else None,
                price_age=figures.age if figures else None,
                fee=figures.fee if figures else None,
            )
        )
    dry_run = clean(evaluation.decision.sentence) if evaluation and evaluation.dry_run else None
    return Choice(
        rule=rule, sentence=clean(sentence), dry_run=dry_run, currency=currency, candidates=candidates
    )


def _start_condition(evaluation: Evaluation, profit: ProfitConfig) -> str:
    """Name the pool that is nearest to clearing the margin, and the prices at which it would."""
    kept = 1 - profit.margin / 100
    shortfalls = [
        (c.power_cost / (c.revenue * kept), c.name, c.revenue, c.power_cost / kwh_a_day(c.watts))
        for c in evaluation.candidates
        if kept and c.revenue and c.watts and not c.obstacle
    ]
    factor, name, revenue, tariff = min(shortfalls, default=(0.0, "", 0.0, 0.0))
    if factor <= 1:
        return ""
    return (
        f" It starts when the price at {name} is {factor - 1:,.1%} higher, which pays {revenue * factor:.4g} "
        f"{profit.currency} a day, or when a kWh costs under {tariff / factor:.3g} {profit.currency}."
    )


def _reason(
    device: DeviceStatus, pools: Sequence[PoolStatus], evaluation: Evaluation | None
) -> tuple[str, str]:
    if device.state == "parked":
        return "parked", f"Parked, since it can mine none of the pools: {device.detail}."
    if device.pause == "operator":
        return "paused", "Paused by the operator. It mines again when it is resumed."
    if device.pause == "schedule":
        return "schedule", "Paused outside the hours of its schedule. It mines again when they begin."
    if device.pause == "heat":
        return "too_hot", "Paused because it is too hot. It mines again when it has cooled."
    if evaluation and evaluation.decision.action != "wait":
        return "profit", evaluation.decision.sentence
    if device.pause == "loss":
        return "profit", f"Idle: {device.detail}."
    order = list(device.options.obstacles)
    ahead = order[: order.index(device.options.pool)] if device.options.pool in order else order
    faults = [
        f"{pools[i].name} ({device.options.obstacles[i]})" for i in ahead if device.options.obstacles[i]
    ]
    if device.options.pool is None:
        if faults:
            return "waiting", f"Waiting for a pool to work: {'; '.join(faults)}."
        return "starting", "Waiting for a pool's first job."
    name = pools[device.options.pool].name
    if faults:
        return "failover", f"Mine {name}: it has failed over from {'; '.join(faults)}."
    if ahead:
        return "failover", f"Mine {name}, until {pools[ahead[0]].name}, which comes before it, is ready."
    if pinned := device.options.settings.algorithm:
        return "priority", f"Mine {name}: the config sets this card to {pinned}, and that is its first pool."
    return "priority", f"Mine {name}: it is {'first in order of priority' if order[1:] else 'the only pool'}."
