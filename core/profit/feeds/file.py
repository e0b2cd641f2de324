"""The operator's own prices, in YAML or JSON."""

import json
from collections.abc import Iterator
from typing import Any

import yaml

from hashrig.profit.feed import Feed, FeedError, Quote, entries, positive

_HASHES = {f"{prefix}h/s": 1000.0**power for power, prefix in enumerate(("", "k", "m", "g", "t", "p"))}
_KEYS = ("algorithm", "coin", "btc_per_day", "per")


def _decode(data: bytes) -> Any:
    try:
        return json.loads(data)
    except ValueError:
        return yaml.load(data, yaml.BaseLoader)


def _parse(document: Any) -> Iterator[Quote]:
    if not isinstance(document, dict) or not isinstance(document.get("prices"), list):
        raise FeedError("expected `prices:` and a list of entries")
    if document.get("version", 1) not in (1, "1"):
        raise FeedError("version must be 1; a later version needs a newer hashrig")
    for index, row in entries(document["prices"]):
        place = f"entry {int(index) + 1}"
        if row.keys() - _KEYS or not all(isinstance(row.get(key, ""), str) for key in ("coin", "per")):
            raise FeedError(f"{place} takes one value for each of: {', '.join(_KEYS)}")
        hashes = _HASHES.get(row.get("per", "H/s").strip().lower())
        if hashes is None:
            raise FeedError(f"{place}: per must be H/s, kH/s, MH/s, GH/s, TH/s or PH/s")
        amount = positive(row.get("btc_per_day"))
        if not isinstance(row.get("algorithm"), str) or not (amount or row.get("btc_per_day") in (0, "0")):
            raise FeedError(f"{place} needs an algorithm, and btc_per_day as a number such as 0.0004")
        yield Quote(row["algorithm"], amount and amount / hashes, row.get("coin", ""))


FEED = Feed("file", _parse, min_interval=0.0, decode=_decode)
