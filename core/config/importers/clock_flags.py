"""Turns other miners' overclocking flags into device entries with `clocks`."""

import re
from collections.abc import Sequence
from typing import Any

from hashrig.config.importers.miner_flags import Flag, FlagError
from hashrig.config.sections.clocks import FAN_KEYS, ClockProfile

KEYS = tuple(ClockProfile.model_fields)

_SKIP_MARKS = ("", "*", "_", "x")
_FAN_TARGET = re.compile(r"t:([0-9]{1,3})(\[[0-9]+-[0-9]+\])?")
_NOTES = {
    "power_limit": "is taken as watts, never as a percentage",
    "memory_offset": "is added to the transfer rate, as in HiveOS; double a figure from Windows",
}


def clock_entries(flags: Sequence[Flag], chosen: Sequence[int], notes: list[str]) -> list[dict[str, Any]]:
    """One value is for every card. A list has one for each of the `chosen` cards, or else of all cards."""
    profiles: dict[int | str, dict[str, int]] = {}
    for flag in flags:
        values = re.split(r"\s*,\s*|\s+", flag.value.strip().lower())
        if chosen and len(values) > len(chosen):
            raise FlagError(f"{flag.name} has {len(values)} values, but only {len(chosen)} cards are chosen")
        cards: Sequence[int | str] = ["all"] if len(values) == 1 else chosen or range(len(values))
        for card, value in zip(cards, values, strict=False):
            if setting := _setting(flag, value, notes):
                key, number = setting
                profile = profiles.setdefault(card, {})
                if profile.keys() & (FAN_KEYS if key in FAN_KEYS else {key}):
                    raise FlagError(f"{flag.name} sets what an earlier flag has set; remove one of the two")
                profile[key] = number
        if flag.key in _NOTES:
            notes.append(f"{flag.name} {_NOTES[flag.key]}")
    if profiles.keys() - {"all"} and not chosen:
        notes.append("a list of clocks goes to the cards in the order of `hashrig devices`")
    # Some lists are longer than the rig, which is no missing card.
    return [
        {"select": card, **({} if card == "all" or chosen else {"optional": True}), "clocks": clocks}
        for card, clocks in profiles.items()
    ]


def _setting(flag: Flag, value: str, notes: list[str]) -> tuple[str, int] | None:
    """None leaves the card alone. Miners write that as a mark, or as 0."""
    if value in _SKIP_MARKS:
        return None
    if flag.key == "fan" and (target := _FAN_TARGET.fullmatch(value)):
        if target[2]:
            notes.append(f"{flag.name}: the range of speeds is left out")
        return "target_temperature", int(target[1])
    if not re.fullmatch("[-+]?[0-9]{1,6}", value):
        forms = "percentages or t:DEGREES" if flag.key == "fan" else "whole numbers"
        raise FlagError(
            f"{flag.name} takes {forms}: one for all cards, or one for each, with * to skip a card"
        )
    return (flag.key, int(value)) if int(value) else None
