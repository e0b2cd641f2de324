"""Text for people: escaped outside text, sizes, rates, counts and spelling suggestions."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any


def printable(value: object, limit: int = 300) -> str:
    """One line of at most `limit` characters, with control characters shown as escapes."""
    text = str(value)
    shown = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text[: limit + 1])
    return shown if len(shown) <= limit else shown[: limit - 3] + "..."


def _scaled(value: float, step: int, units: list[str]) -> str:
    for unit in units[:-1]:
        if abs(value) < step:
            return f"{value:.4g} {unit}"
        value /= step
    return f"{value:.4g} {units[-1]}"


def format_bytes(size: float) -> str:
    return _scaled(size, 1024, ["B", "KiB", "MiB", "GiB", "TiB"])


def format_rate(hashes_per_second: float, unit: str = "H") -> str:
    symbol = printable(unit, 10)
    return _scaled(hashes_per_second, 1000, [f"{prefix}{symbol}/s" for prefix in ("", "k", "M", "G", "T")])


def format_heat(sensors: Mapping[str, Any]) -> str:
    """Such as "61C mem 84C jct 75C 135W", with only the readings that there are."""
    forms = {
        "temperature": "{:.0f}C",
        "memory_temperature": "mem {:.0f}C",
        "junction_temperature": "jct {:.0f}C",
        "watts": "{:.0f}W",
    }
    return " ".join(form.format(sensors[key]) for key, form in forms.items() if sensors.get(key) is not None)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """What to put after "unknown X": the near spelling, or else every choice."""
    known = sorted(choices)
    if near := get_close_matches(word.lower(), known, n=1):
        return f"did you mean '{near[0]}'?"
    return f"choose from: {', '.join(known)}" if known else "there is nothing to choose from"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def name_key(name: str) -> str:
    """The form in which names are compared, so that "Myr-Groestl" and "myr_groestl" are the same."""
    return re.sub(r"[-_\s./:]", "", name.lower())
