"""Says why a card mines what it does."""

from collections.abc import Callable, Sequence

from hashrig.mining.snapshot import DeviceStatus, PoolStatus, Standing
from hashrig.monitor.status import Candidate, Choice
from hashrig.profit.appraisal import Verdict


def explain(
    device: DeviceStatus,
    standing: Standing,
    pools: Sequence[PoolStatus],
    verdict: Verdict | None,
    currency: str | None,
    clean: Callable[[str], str],
) -> Choice:
    """`clean` is applied to all that may hold a pool's or a feed's words."""
    rule, sentence = _reason(device, standing, pools, None if verdict is None or verdict.dry_run else verdict)
    priced = {candidate.pool: candidate for candidate in verdict.candidates} if verdict else {}
    candidates = []
    for index, obstacle in standing.obstacles.items():
        figures = priced.get(index)
        candidates.append(
            Candidate(
                pool=pools[index].name,
                algorithm=pools[index].algorithm,
                chosen=index == standing.pool,
                obstacle=clean(figures.obstacle if figures else obstacle),
                rate=figures.rate if figures else None,
                revenue=figures.revenue if figures else None,
                power_cost=figures.power_cost if figures and figures.rate else None,
                net=figures.net if figures else None,
                source=clean(figures.source) if figures else "",
            )
        )
    dry_run = clean(verdict.decision.sentence) if verdict and verdict.dry_run else None
    return Choice(
        rule=rule, sentence=clean(sentence), dry_run=dry_run, currency=currency, candidates=candidates
    )


def _reason(
    device: DeviceStatus, standing: Standing, pools: Sequence[PoolStatus], verdict: Verdict | None
) -> tuple[str, str]:
    if device.state == "parked":
        return "parked", f"Parked, since it can mine none of the pools: {device.detail}."
    if device.pause == "operator":
        return "paused", "Paused by the operator. It mines again when it is resumed."
    if device.pause == "heat":
        return "too_hot", "Paused because it is too hot. It mines again when it has cooled."
    if verdict and verdict.decision.action != "wait":
        return "profit", verdict.decision.sentence
    if device.pause == "loss":
        return "profit", f"Idle: {device.detail}."
    order = list(standing.obstacles)
    ahead = order[: order.index(standing.pool)] if standing.pool in order else order
    faults = [f"{pools[i].name} ({standing.obstacles[i]})" for i in ahead if standing.obstacles[i]]
    if standing.pool is None:
        if faults:
            return "waiting", f"Waiting for a pool to work: {'; '.join(faults)}."
        return "starting", "Waiting for a pool's first job."
    name = pools[standing.pool].name
    if faults:
        return "failover", f"Mine {name}: it has failed over from {'; '.join(faults)}."
    if ahead:
        return "failover", f"Mine {name}, until {pools[ahead[0]].name}, which comes before it, is ready."
    if pinned := standing.settings.algorithm:
        return "priority", f"Mine {name}: the config sets this card to {pinned}, and that is its first pool."
    return "priority", f"Mine {name}: it is {'first in order of priority' if order[1:] else 'the only pool'}."
