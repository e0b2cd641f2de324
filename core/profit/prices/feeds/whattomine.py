"""WhatToMine's lists of coins: what the network pays, shared among its hashes."""

from collections.abc import Iterator
from typing import Any

from hashrig.profit.prices.feed import Feed, Quote, block_height, daily_income, entries, positive


def _parse(*replies: Any) -> Iterator[Quote]:
    """`nethash` has no prefix. For Pearl it counts multiply-adds, and for Cuckaroo graphs, like hashrig."""
    for reply in replies:
        for title, row in entries(reply["coins"]):
            if row.get("tag") != "NICEHASH":
                yield Quote(
                    str(row.get("algorithm", "")),
                    _price(row),
                    str(row.get("tag") or title),
                    title,
                    height=block_height(row.get("last_block")),
                    time=positive(row.get("timestamp")),
                )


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
    return daily_income(reward, seconds, hashes, rate)


FEED = Feed("whattomine", _parse, "https://whattomine.com/coins.json", siblings=("asic.json",))
