"""Judges a rig: what is wrong with it, and how badly."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from hashrig.mining.snapshot import Snapshot
from hashrig.monitor.status.incidents import RECENT, CardIncidents, Incidents
from hashrig.monitor.status.model import Device, Health, Pool, Problem
from hashrig.pools.protocol.job import Outcome

LEVELS: dict[str, Literal["warning", "critical"]] = {
    "cards_missing": "critical",
    "starting": "critical",
    "not_mining": "critical",
    "device_stuck": "critical",
    "device_parked": "critical",
    "shares_refused": "critical",
    "cpu_fallback": "warning",
    "device_stalled": "warning",
    "device_too_hot": "warning",
    "device_waiting": "warning",
    "device_restarted": "warning",
    "hardware_errors": "warning",
    "clocks_at_stock": "warning",
    "clocks_refused": "warning",
    "shares_lost": "warning",
    "pool_down": "warning",
    "pool_silent": "warning",
    "feed_failed": "warning",
    "reload_failed": "warning",
    "api_port": "warning",
    "paused": "warning",
}
_STALLED_AFTER = 10.0
_LOST_SHARES, _LOST_PART = 5, 0.1
_RECENTLY = f"in the last {RECENT / 60:.0f} minutes"


def problem(code: str, text: str, device: str | None = None, pool: str | None = None) -> Problem:
    return Problem(level=LEVELS[code], code=code, text=text, device=device, pool=pool)


def judge(
    devices: Sequence[Device],
    pools: Sequence[Pool],
    incidents: Incidents,
    outcomes: Iterable[tuple[float, Outcome]],
    now: float,
    clean: Callable[[str], str],
    others: Iterable[Problem] = (),
) -> Health:
    recent = [outcome for moment, outcome in outcomes if now - moment < RECENT]
    found = [*_of_rig(devices, pools, incidents, now), *_of_shares(recent, clean), *others]
    if not devices and any(entry.code == "cards_missing" for entry in found):
        found = [problem("not_mining", "No card is mining") if e.code == "starting" else e for e in found]
    for device in devices:
        found += _of_device(device, incidents.cards[device.id], now)
    for pool in pools:
        if pool.state == "down":
            found.append(problem("pool_down", f"The pool {pool.name} is down: {pool.reason}", pool=pool.name))
        elif pool.silent_since:
            found.append(
                problem("pool_silent", f"The pool {pool.name} is not answering shares", pool=pool.name)
            )
    found.sort(key=lambda entry: list(LEVELS).index(entry.code))
    return Health(level=found[0].level if found else "ok", problems=found)


def of_hardware(snapshot: Snapshot, clean: Callable[[str], str]) -> Iterator[Problem]:
    if (inventory := snapshot.inventory) and inventory.missing:
        yield problem("cards_missing", clean(f"Cards are missing: {inventory.missing}"))
    if inventory and inventory.cpu_fallback:
        yield problem(
            "cpu_fallback", "The CPU mines in place of a GPU; if that is meant, write devices: [cpu]"
        )
    for card in snapshot.devices:
        if card.stuck_pid:
            yield problem(
                "device_stuck",
                f"Card {card.index} is stuck in its driver; only a reboot may free it",
                card.id,
            )
        if card.at_stock:
            text = (
                f"Card {card.index} failed at its clocks for {', '.join(card.at_stock)}, and is back at stock"
            )
            yield problem("clocks_at_stock", text, device=card.id)
        if card.clock_refusals:
            yield problem(
                "clocks_refused", clean(f"Card {card.index} refuses {card.clock_refusals}"), card.id
            )


def is_stalled(device: Device, card: CardIncidents, now: float) -> bool:
    return device.state == "mining" and not device.rate and now - card.not_stalled_at > _STALLED_AFTER


def _of_rig(
    devices: Sequence[Device], pools: Sequence[Pool], incidents: Incidents, now: float
) -> Iterator[Problem]:
    def behaves(device: Device) -> bool:
        """A card that changes its algorithm or epoch is doing as it should."""
        card = incidents.cards[device.id]
        if device.state == "loading":
            return bool(device.hashes) and now - card.restarted_at > RECENT
        return device.state == "mining" and not is_stalled(device, card, now)

    if paused := [device for device in devices if device.choice.rule == "paused"]:
        yield problem("paused", f"The operator has paused {len(paused)} of {len(devices)} cards")
    meant_to_mine = [d for d in devices if d.state != "paused" or d.choice.rule == "too_hot"]
    if any(map(behaves, meant_to_mine)) or (devices and not meant_to_mine):
        return
    if all(pool.state == "down" for pool in pools):
        yield problem("not_mining", "No card is mining: every pool is down")
    elif any(d.hashes or d.restarts or d.state in ("parked", "paused") for d in devices):
        yield problem("not_mining", "No card is mining")
    else:
        yield problem("starting", "No card is mining yet: the rig is starting")


def _of_device(device: Device, card: CardIncidents, now: float) -> Iterator[Problem]:
    restarted = device.state == "restarting" or now - card.restarted_at < RECENT
    cause = f": {device.detail}" if device.state == "restarting" else ""
    for code, applies, text in (
        ("device_parked", device.state == "parked", f"is parked: {device.detail}"),
        ("device_stalled", is_stalled(device, card, now), "has stopped hashing"),
        ("device_too_hot", device.choice.rule == "too_hot", "is paused because it is too hot"),
        ("device_waiting", device.choice.rule == "waiting", "has no pool that works"),
        ("device_restarted", restarted, f"had its worker replaced {_RECENTLY}{cause}"),
        ("hardware_errors", now - card.wrong_result_at < RECENT, f"gave a wrong result {_RECENTLY}"),
    ):
        if applies:
            yield problem(code, f"Card {device.index} {text}", device=device.id)


def _of_shares(outcomes: Sequence[Outcome], clean: Callable[[str], str]) -> Iterator[Problem]:
    lost = [outcome for outcome in outcomes if outcome.kind != "accepted"]
    if len(lost) < _LOST_SHARES:
        return
    reason = clean(lost[-1].reason)
    if all(outcome.kind == "rejected" and not outcome.stale for outcome in outcomes[-_LOST_SHARES:]):
        yield problem("shares_refused", f"The last {_LOST_SHARES} shares were all rejected: {reason}")
    elif len(lost) > _LOST_PART * len(outcomes):
        yield problem("shares_lost", f"{len(lost)} of the last {len(outcomes)} shares were lost: {reason}")
