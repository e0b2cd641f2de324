"""What a feed plugin registers through `hashrig_feeds`. It only parses; the core does the fetching."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from hashrig.errors import HashrigError


class FeedError(HashrigError):
    """A poll gave no prices."""


@dataclass(frozen=True)
class Quote:
    algorithm: str
    """As the feed spells it. It is matched with an algorithm's name and aliases."""
    price: float | None
    """What one hash a second earns in a day, or None for an entry that has no price just now."""
    coin: str = ""
    title: str = ""
    """Another name that a pool's `coin` may give."""
    currency: str = "BTC"
    """The unit of `price`. Besides BTC, only the operator's own currency can be used."""
    height: int | None = field(default=None, compare=False)
    """The chain's height, which decides the size of a dataset."""
    time: float | None = field(default=None, compare=False)
    """The Unix time at which the feed worked the price out, if it says so."""


@dataclass(frozen=True)
class Feed:
    name: str
    parse: Callable[..., Iterable[Quote]]
    """It is given one decoded reply for each of `paths`. Anything that it raises counts as a failed poll."""
    url: str | None = None
    """This is used where the config names the feed and gives no url."""
    paths: tuple[str, ...] = ("",)
    """Each is added to the url, and fetched at every poll."""
    min_interval: float = 60.0
    """The fewest seconds between polls of `url`."""
    decode: Callable[[bytes], Any] = json.loads
    siblings: tuple[str, ...] = ()
    """Pages beside `url`. Unless the config gives a url or a file, `parse` is given their replies too."""
    only_btc: bool = True
    """Whether every quote is in BTC, so that a config in another currency needs `btc_price`."""


def positive(value: object) -> float | None:
    """A number, or text that holds one. Anything else, and zero, is None."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if 0 < number < math.inf else None


def block_height(value: object) -> int | None:
    number = positive(value)
    return int(number) if number and number < 2**63 else None


def daily_income(reward: float, block_seconds: float, network_rate: float, coin_price: float) -> float:
    """What one hash a second earns: its part of a day's blocks."""
    return 86400 / block_seconds * reward * coin_price / network_rate


def entries(table: object) -> list[tuple[str, dict[str, Any]]]:
    """The objects in a JSON object or array, each with its key. Other members are passed over."""
    if not isinstance(table, dict | list):
        raise FeedError("the reply is not in this feed's format")
    pairs = table.items() if isinstance(table, dict) else enumerate(table)
    return [(str(key), row) for key, row in pairs if isinstance(row, dict)]
