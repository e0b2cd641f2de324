"""The operator's own prices, in YAML or JSON."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hashrig.algorithm.registry import unit_of
from hashrig.config import ConfigError
from hashrig.config.reading import parse_yaml
from hashrig.profit.prices.feed import Feed, FeedError, Quote, block_height, positive
from hashrig.text import printable, suggestion

_PREFIXES = ("", "k", "M", "G", "T", "P", "E")
_KEYS = ("algorithm", "coin", "btc_per_day", "per_day", "per", "height")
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
    currency = document.get("currency") or ""
    if not isinstance(currency, str):
        raise FeedError("currency takes one value, such as EUR")
    numbers: dict[tuple[str, str], int] = {}
    for number, row in enumerate(document["prices"], 1):
        quote = _quote(f"entry {number}", row, currency.strip().upper())
        if (first := numbers.setdefault((quote.algorithm.lower(), quote.coin.lower()), number)) != number:
            raise FeedError(f"entries {first} and {number} price the same algorithm and coin; remove one")
        yield quote


def _quote(place: str, row: Any, currency: str) -> Quote:
    if not isinstance(row, dict) or not all(isinstance(row.get(key, ""), str) for key in ("coin", "per")):
        raise FeedError(f"{place} takes one value for each of: {', '.join(_KEYS)}")
    if unknown := [printable(key, 40) for key in row if key not in _KEYS]:
        raise FeedError(f"{place}: unknown key '{unknown[0]}'; {suggestion(unknown[0], _KEYS)}")
    hashes = _rate(place, row.get("per", "H/s"), unit_of(str(row.get("algorithm"))))
    if "per_day" in row and "btc_per_day" in row:
        raise FeedError(f"{place} has both per_day and btc_per_day; remove one")
    if "per_day" in row and not currency:
        raise FeedError(f"{place}: per_day needs a line such as `currency: EUR` above `prices:`")
    key = "per_day" if currency and "btc_per_day" not in row else "btc_per_day"
    height = block_height(row.get("height"))
    if "height" in row and (height is None or not str(row["height"]).isdigit()):
        raise FeedError(f"{place}: height must be a whole number above 0, in digits only")
    written = row.get(key)
    amount = positive(written)
    name = row.get("algorithm")
    if not (name and isinstance(name, str)) or not (amount or _ZERO.fullmatch(str(written))):
        raise FeedError(f"{place} needs an algorithm, and {key} as a number such as 0.0004")
    currency = currency if key == "per_day" else "BTC"
    return Quote(name, amount and amount / hashes, row.get("coin", ""), currency=currency, height=height)


def _rate(place: str, per: str, unit: str) -> float:
    """Calculators write H/s for any unit of work, so it stands for the algorithm's own."""
    for power, prefix in enumerate(_PREFIXES):
        if per.strip().lower() in (f"{prefix}{symbol}/s".lower() for symbol in ("H", unit)):
            return 1000.0**power
    raise FeedError(f"{place}: per must be {unit}/s, k{unit}/s, M{unit}/s and so on, up to E{unit}/s")


FEED = Feed("file", _parse, min_interval=0.0, decode=_decode, only_btc=False)
