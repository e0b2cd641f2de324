"""The status page of zpool and other pools that run yiimp."""

from collections.abc import Iterator
from typing import Any

from hashrig.profit.prices.feed import Feed, Quote, entries, positive


def _parse(reply: Any) -> Iterator[Quote]:
    """An estimate is in BTC, for as many MH/s as the factor says. With no factor, its unit is unknown."""
    for name, row in entries(reply):
        estimate, factor = positive(row.get("estimate_current")), positive(row.get("mbtc_mh_factor"))
        exact = positive(row.get("estimate_current_in_btc_per_hash_per_day"))
        yield Quote(name, exact or (estimate / (1e6 * factor) if estimate and factor else None))


FEED = Feed("yiimp", _parse, "https://www.zpool.ca/api/status")
