"""The operator's own prices, in YAML or JSON."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hashrig.config import ConfigError
from hashrig.config.reading import parse_yaml
from hashrig.profit.feed import Feed, FeedError, Quote, positive
from hashrig.text import printable, suggestion

_HASHES = {f"{prefix}h/s": 1000.0**power for power, prefix in enumerate(("", "k", "m", "g", "t", "p"))}
_KEYS = ("algorithm", "coin", "btc_per_day", "per")
_ZERO = re.compile(r"0+\.?0*|\.0+")


def _decode(data: bytes) -> Any:
    with contextlib.suppress(ValueError):
        return json.loads(data)
    try:
        return parse_yaml(data.decode(json.detect_encoding(data)), Path("prices")).plain()
    except ConfigError as error:
        raise FeedError(str(error)) from None


def _parse(document: Any) -> Iterator[Quote]:
    if not isinstance(document, dict) or not isinstance(document.get("prices"), list):
        raise FeedError("expected `prices:` and a list of entries")
    if document.get("version", 1) not in (1, "1"):
        raise FeedError("version must be 1; a later version needs a newer hashrig")
    numbers: dict[tuple[str, str], int] = {}
    for number, row in enumerate(document["prices"], 1):
        quote = _quote(f"entry {number}", row)
        if (first := numbers.setdefault((quote.algorithm.lower(), quote.coin.lower()), number)) != number:
            raise FeedError(f"entries {first} and {number} price the same algorithm and coin; remove one")
        yield quote


def _quote(place: str, row: Any) -> Quote:
    if not isinstance(row, dict) or not all(isinstance(row.get(key, ""), str) for key in ("coin", "per")):
        raise FeedError(f"{place} takes one value for each of: {', '.join(_KEYS)}")
    if unknown := [printable(key, 40) for key in row if key not in _KEYS]:
        raise FeedError(f"{place}: unknown key '{unknown[0]}'; {suggestion(unknown[0], _KEYS)}")
    hashes = _HASHES.get(row.get("per", "H/s").strip().lower())
    if hashes is None:
        raise FeedError(f"{place}: per must be H/s, kH/s, MH/s, GH/s, TH/s or PH/s")
    written = row.get("btc_per_day")
    amount = positive(written)
    name = row.get("algorithm")
    if not (name and isinstance(name, str)) or not (amount or _ZERO.fullmatch(str(written))):
        raise FeedError(f"{place} needs an algorithm, and btc_per_day as a number such as 0.0004")
    return Quote(name, amount and amount / hashes, row.get("coin", ""))


FEED = Feed("file", _parse, min_interval=0.0, decode=_decode)
