"""Checks the feeds that a config names against the installed plugins."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from hashrig.algorithm.registry import Registry, UnknownAlgorithm
from hashrig.config.document import KeyPath, Missing
from hashrig.config.model import Config
from hashrig.config.sections.profit import BTC_PRICE, CoinConfig, FeedConfig, ProfitConfig, Source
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
    @property
    def only_btc(self) -> bool: ...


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
    coins: dict[str, CoinConfig] = {}
    for index, coin in enumerate(profit.coins):
        path = ("profit", "coins", index)
        if coin.name in (*feeds, *coins, BTC_PRICE):
            refuse(path, f"the name '{printable(coin.name)}' is taken; give this coin another name")
        if coin.currency not in (None, "BTC", profit.currency):
            advice = "convert another with `times` under price"
            refuse((*path, "currency"), f"must be BTC or the profit section's currency; {advice}")
        try:
            coin = coin.model_copy(update={"algorithm": registry.algorithm(coin.algorithm).name})
        except UnknownAlgorithm as error:
            refuse((*path, "algorithm"), str(error))
        coins[coin.name] = located(path, coin)
    for index, pool in enumerate(config.pools):
        rivals = [coin.coin for coin in coins.values() if coin.algorithm == pool.algorithm]
        if len(rivals) > 1 and not (pool.coin or pool.feed):
            refuse(
                ("pools", index),
                Missing(f"needs its coin, since there are several: {printable(', '.join(rivals))}"),
            )
        if pool.feed and pool.feed not in (*feeds, *coins):
            feeds[pool.feed] = FeedConfig(kind=pool.feed, interval=profit.interval)
            if fault := _fault(feeds[pool.feed], known):
                refuse(("pools", index, "feed"), fault)
    if not (feeds or coins):
        refuse(("profit",), Missing(f"needs feeds, since none is contacted unasked; {suggestion('', known)}"))
    in_btc = [feed.name for feed in feeds.values() if feed.kind in known and known[feed.kind].only_btc]
    in_btc += [coin.name for coin in coins.values() if coin.currency == "BTC"]
    if in_btc and profit.currency != "BTC" and profit.btc_price is None:
        advice = "give what one bitcoin is worth, or where to ask: coinbase or coingecko"
        refuse(
            ("profit", "currency"),
            Missing(f"needs btc_price, since {printable(in_btc[0])} is in BTC; {advice}"),
        )
    changes = {
        "feeds": tuple(feeds.values()),
        "coins": tuple(coins.values()),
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
