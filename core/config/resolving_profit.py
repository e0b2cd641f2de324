"""Checks the feeds that a config names against the installed plugins."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from hashrig.algorithm.registry import Registry
from hashrig.config.document import KeyPath
from hashrig.config.model import Config
from hashrig.config.profit import BTC_PRICE, FeedConfig, ProfitConfig, Source
from hashrig.config.values import format_duration
from hashrig.text import printable, suggestion

_Source = TypeVar("_Source", bound=Source)


@runtime_checkable
class _Feed(Protocol):
    """What is needed here of `hashrig.profit.Feed`, which lives a layer above."""

    @property
    def name(self) -> str: ...
    @property
    def url(self) -> str | None: ...
    @property
    def min_interval(self) -> float: ...


def resolve_profit(
    config: Config,
    registry: Registry,
    refuse: Callable[[KeyPath, str], None],
    locate: Callable[[KeyPath, Path], Path],
) -> ProfitConfig | None:
    """The section with absolute file names, and with the feeds that only a pool names."""
    if (profit := config.profit) is None:
        return None

    def located(path: KeyPath, source: _Source) -> _Source:
        return source.model_copy(update={"file": source.file and locate((*path, "file"), source.file)})

    kind: Any = _Feed
    known: dict[str, _Feed] = registry.collect("hashrig_feeds", kind)
    feeds: dict[str, FeedConfig] = {}
    for index, feed in enumerate(profit.feeds):
        path = ("profit", "feeds", index)
        if feed.name in (*feeds, BTC_PRICE):
            refuse(path, f"the name '{printable(feed.name)}' is taken; give this feed another name")
        elif fault := _fault(feed, known):
            refuse(path, fault)
        feeds[feed.name] = located(path, feed)
    for index, pool in enumerate(config.pools):
        if pool.feed and pool.feed not in feeds:
            feeds[pool.feed] = FeedConfig(kind=pool.feed, interval=profit.interval)
            if fault := _fault(feeds[pool.feed], known):
                refuse(("pools", index, "feed"), fault)
    if not feeds:
        refuse(("profit",), f"needs feeds, since none is contacted unasked; {suggestion('', known)}")
    changes = {
        "feeds": tuple(feeds.values()),
        BTC_PRICE: profit.btc_price and located(("profit", BTC_PRICE), profit.btc_price),
        "history_file": profit.history_file and locate(("profit", "history_file"), profit.history_file),
    }
    return profit.model_copy(update=changes)


def _fault(feed: FeedConfig, known: dict[str, _Feed]) -> str | None:
    if (plugin := known.get(feed.kind)) is None:
        return f"unknown feed '{printable(feed.kind)}'; {suggestion(feed.kind, known)}"
    if feed.url or feed.file:
        return None
    if plugin.url is None:
        return f"a {feed.kind} feed needs a file or a url, in its entry under profit: feeds"
    if feed.interval < plugin.min_interval:
        least = format_duration(plugin.min_interval)
        return f"{feed.kind} is a public service; its interval must be {least} or more"
    return None
