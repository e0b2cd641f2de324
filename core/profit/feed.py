"""What a feed plugin registers through `hashrig_feeds`. It only parses; the core does the fetching."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from hashrig.errors import HashrigError


class FeedError(HashrigError):
    """A poll gave no prices."""


@dataclass(frozen=True)
class Quote:
    algorithm: str
    """As the feed spells it. It is matched with an algorithm's name and aliases."""
    price: float | None
    """BTC a day for one hash a second, or None for an entry that has no price just now."""
    coin: str = ""
    title: str = ""
    """Another name that a pool's `coin` may give."""


@dataclass(frozen=True)
class Feed:
    name: str
    parse: Callable[..., Iterable[Quote]]
    """Given one decoded reply for each of `paths`. Anything that it raises counts as a failed poll."""
    url: str | None = None
    """Used where the config names the feed and gives no url."""
    paths: tuple[str, ...] = ("",)
    """Each is added to the url, and fetched at every poll."""
    min_interval: float = 60.0
    """The fewest seconds between polls of `url`."""
    decode: Callable[[bytes], Any] = json.loads


def positive(value: object) -> float | None:
    """A number, or text that holds one. Anything else, and zero, is None."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if 0 < number < math.inf else None


def entries(table: object) -> list[tuple[str, dict[str, Any]]]:
    """The objects in a JSON object or array, each with its key. Other members are passed over."""
    if not isinstance(table, dict | list):
        raise FeedError("the reply is not in this feed's format")
    pairs = table.items() if isinstance(table, dict) else enumerate(table)
    return [(str(key), row) for key, row in pairs if isinstance(row, dict)]
