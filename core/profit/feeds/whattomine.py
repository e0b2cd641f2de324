"""WhatToMine's list of coins: what the network pays, shared among its hashes."""

from collections.abc import Iterator
from typing import Any

from hashrig.profit.feed import Feed, Quote, entries, positive


def _parse(reply: Any) -> Iterator[Quote]:
    for title, row in entries(reply["coins"]):
        if row.get("tag") != "NICEHASH":
            yield Quote(str(row.get("algorithm", "")), _price(row), str(row.get("tag") or title), title)


def _price(row: dict[str, Any]) -> float | None:
    reward, rate, hashes, seconds = (
        positive(row.get(key)) for key in ("block_reward", "exchange_rate", "nethash", "block_time")
    )
    if row.get("tag") == "BTC":
        rate = 1.0
    elif row.get("exchange_rate_curr", "BTC") != "BTC":
        return None
    if row.get("lagging") or not (reward and rate and hashes and seconds):
        return None
    return 86400 / seconds * reward * rate / hashes


FEED = Feed("whattomine", _parse, "https://whattomine.com/coins.json")
