"""Judges a rig: what is wrong with it, and how badly."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from hashrig.monitor.books import RECENT, Books, Conduct
from hashrig.monitor.status import Device, Health, Pool, Problem
from hashrig.pools.job import Outcome

LEVELS: dict[str, Literal["warning", "critical"]] = {
    "starting": "critical",
    "not_mining": "critical",
    "device_parked": "critical",
    "shares_refused": "critical",
    "device_stalled": "warning",
    "device_too_hot": "warning",
    "device_waiting": "warning",
    "device_restarted": "warning",
    "hardware_errors": "warning",
    "shares_lost": "warning",
    "pool_down": "warning",
    "feed_failed": "warning",
    "reload_failed": "warning",
    "api_port": "warning",
    "paused": "warning",
}
_STALLED_AFTER = 10.0
_LOST_SHARES, _LOST_PART = 5, 0.1
_LATELY = f"in the last {RECENT / 60:.0f} minutes"


def problem(code: str, text: str, device: str | None = None, pool: str | None = None) -> Problem:
    return Problem(level=LEVELS[code], code=code, text=text, device=device, pool=pool)


def judge(
    devices: Sequence[Device],
    pools: Sequence[Pool],
    books: Books,
    now: float,
    clean: Callable[[str], str],
    others: Iterable[Problem] = (),
) -> Health:
    found = [*_of_rig(devices, pools, books, now), *_of_shares(books.recent_outcomes(now), clean), *others]
    for device in devices:
        found += _of_device(device, books.conduct[device.id], now)
    for pool in pools:
        if pool.state == "down":
            found.append(problem("pool_down", f"The pool {pool.name} is down: {pool.reason}", pool=pool.name))
    found.sort(key=lambda entry: list(LEVELS).index(entry.code))
    return Health(level=found[0].level if found else "ok", problems=found)


def _stalled(device: Device, conduct: Conduct, now: float) -> bool:
    return device.state == "mining" and not device.rate and now - conduct.not_stalled > _STALLED_AFTER


def _of_rig(devices: Sequence[Device], pools: Sequence[Pool], books: Books, now: float) -> Iterator[Problem]:
    def sound(device: Device) -> bool:
        """A card that changes its algorithm or epoch, or rests on purpose, is doing as it should."""
        conduct = books.conduct[device.id]
        if device.state == "loading":
            return bool(device.hashes) and now - conduct.restarted > RECENT
        if device.state == "paused":
            return device.choice.rule != "too_hot"
        return device.state == "mining" and not _stalled(device, conduct, now)

    if held := [device for device in devices if device.choice.rule == "paused"]:
        yield problem("paused", f"The operator has paused {len(held)} of {len(devices)} cards")
    if any(map(sound, devices)):
        return
    if all(pool.state == "down" for pool in pools):
        yield problem("not_mining", "No card is mining: every pool is down")
    elif any(d.hashes or d.restarts or d.state in ("parked", "paused") for d in devices):
        yield problem("not_mining", "No card is mining")
    else:
        yield problem("starting", "No card is mining yet: the rig is starting")


def _of_device(device: Device, conduct: Conduct, now: float) -> Iterator[Problem]:
    restarted = device.state == "restarting" or now - conduct.restarted < RECENT
    last_words = f": {device.detail}" if device.state == "restarting" else ""
    for code, applies, text in (
        ("device_parked", device.state == "parked", f"is parked: {device.detail}"),
        ("device_stalled", _stalled(device, conduct, now), "has stopped hashing"),
        ("device_too_hot", device.choice.rule == "too_hot", "is paused because it is too hot"),
        ("device_waiting", device.choice.rule == "waiting", "has no pool that works"),
        ("device_restarted", restarted, f"had its worker replaced {_LATELY}{last_words}"),
        ("hardware_errors", now - conduct.erred < RECENT, f"gave a wrong result {_LATELY}"),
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
