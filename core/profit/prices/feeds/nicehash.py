"""NiceHash's markets, in satoshi a day for one hash a second."""

from collections.abc import Iterator
from typing import Any

from hashrig.profit.prices.feed import Feed, Quote, entries, positive

_SATOSHI = 1e-8


def _parse(summary: Any, current: Any = None, algorithms: Any = None) -> Iterator[Quote]:
    """The summary rounds small prices to zero, so the exact ones replace it wherever they can be named.

    A market that is turned off, or has no orders or no miners, pays nothing whatever price it shows.
    """
    prices = {str(row.get("algorithm")): row.get("paying") for _, row in entries(summary["miningAlgorithms"])}
    if current and algorithms:
        markets = [row for _, row in entries(algorithms["miningAlgorithms"])]
        names = {str(row.get("order")): row.get("algorithm") for row in markets}
        for _, row in entries(current["algos"]):
            if name := names.get(str(row.get("a"))):
                prices[str(name)] = row.get("p") if all(positive(row.get(key, 1)) for key in "os") else None
        prices |= {str(row.get("algorithm")): None for row in markets if row.get("enabled") is False}
    for name, value in prices.items():
        satoshi = positive(value)
        yield Quote(name, satoshi and satoshi * _SATOSHI, name)


FEED = Feed(
    "nicehash",
    _parse,
    "https://api2.nicehash.com/main/api/v2",
    ("/public/simplemultialgo/info", "/public/stats/global/current", "/mining/algorithms"),
)
