"""Text for people: outside text made harmless, sizes, rates and near spellings."""

from collections.abc import Iterable
from difflib import get_close_matches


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


def format_rate(hashes_per_second: float) -> str:
    return _scaled(hashes_per_second, 1000, ["H/s", "kH/s", "MH/s", "GH/s", "TH/s"])


def suggestion(word: str, choices: Iterable[str]) -> str:
    """What to put after "unknown X": the near spelling, or else every choice."""
    known = sorted(choices)
    if near := get_close_matches(word.lower(), known, n=1):
        return f"did you mean '{near[0]}'?"
    return f"choose from: {', '.join(known)}" if known else "there is nothing to choose from"
