"""Keeps the known prices, finds the one for each pool, and works out what power costs."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from hashrig.algorithm.registry import Registry
from hashrig.config import Config, PoolConfig
from hashrig.config.sections.profit import BTC_PRICE, ProfitConfig
from hashrig.profit.policy.decision import Candidate
from hashrig.profit.prices.feed import Quote
from hashrig.profit.prices.filter import PriceFilter
from hashrig.text import name_key

_MOST_LISTINGS = 4096
_COINS_NAMED = 8


@dataclass(frozen=True)
class Listing:
    """One coin in one feed."""

    feed: str
    algorithm: str
    coin: str = ""
    title: str = ""

    @classmethod
    def of(cls, feed: str, quote: Quote) -> "Listing":
        return cls(feed, quote.algorithm, quote.coin, quote.title)


EXCHANGE_RATE = Listing(BTC_PRICE, BTC_PRICE)


@dataclass(frozen=True)
class CoinPrice:
    """The price of one listing, whether or not a pool mines it."""

    listing: Listing
    algorithm: str
    """The installed algorithm's name."""
    price: float | None
    """In the operator's currency."""
    source: str
    """Where the price is from, or why there is none."""
    time: float | None
    """The Unix time of the price: the feed's own, or else that of the poll."""
    height: int | None
    pools: tuple[str, ...]
    """The names of the pools that take this price."""

    def age(self, unix_time: float) -> float | None:
        return None if self.time is None else max(unix_time - self.time, 0.0)


def kwh_a_day(watts: float) -> float:
    return watts * 24 / 1000


class Market:
    """`power_cost` takes the Unix time. Elsewhere `now` is, in a running rig, a clock that never jumps."""

    def __init__(self, config: Config, profit: ProfitConfig, registry: Registry) -> None:
        self.config, self.profit = config, profit
        self.problems: dict[str, str] = {}
        """Why a feed's last poll failed."""
        self.unknown_algorithms: list[str] = []
        """The names in the operator's last price file that are of no installed algorithm."""
        self._max_age = {name: source.max_age for name, source in profit.sources.items()}
        self._filters: dict[Listing, PriceFilter] = {}
        self._quotes: dict[Listing, Quote] = {}
        """The last of each listing."""
        self._matches: dict[tuple[str, str | None, str | None], Listing | str] = {}
        """What `_match` found among the present listings, by algorithm, coin and feed."""
        self._answered: dict[str, float] = {}
        """When each feed last answered."""
        self._names: dict[str, set[str]] = {}
        self._related: dict[str, set[str]] = {}
        """Feeds list some coins under a related algorithm, which will do for a pool that names its coin."""
        for name in {pool.algorithm for pool in config.pools}:
            algorithm = registry.algorithm(name)
            self._names[name] = {name_key(alias) for alias in (name, *algorithm.aliases)}
            family = algorithm.format.family
            relatives = {a.name for a in registry.algorithms.values() if a.format.family == family}
            self._related[name] = self._names[name] | set(
                map(name_key, relatives & set(algorithm.confused_with))
            )
        self._wanted = {name_key(BTC_PRICE)}.union(*self._related.values())
        self._installed = {
            name_key(alias): algorithm.name
            for algorithm in reversed(registry.algorithms.values())
            for alias in (algorithm.name, *algorithm.aliases)
        }

    def observe(self, feed: str, quotes: Iterable[Quote], now: float) -> list[Quote]:
        """Take in one poll, and return the quotes that concern this rig's pools.

        Other algorithms' prices are kept for the ranking alone, and never crowd out those of the pools.
        """
        late = feed in self._answered
        self._answered[feed] = now
        self.problems.pop(feed, None)
        kept, listed = [], {Listing.of(feed, quote): quote for quote in quotes}
        if any(source.name == feed and source.kind == "file" for source in self.profit.feeds):
            self.unknown_algorithms = [
                key.algorithm for key in listed if name_key(key.algorithm) not in self._installed
            ]
        for listing, quote in listed.items():
            wanted, last = (key := name_key(quote.algorithm)) in self._wanted, self._quotes.get(listing)
            room = _MOST_LISTINGS if wanted else _MOST_LISTINGS // 2 if key in self._installed else 0
            if last is None and len(self._filters) >= room:
                continue
            if last is None or last.currency != quote.currency:
                held_back = wanted and last is None and (late or not quote.price)
                self._filters[listing], self._matches = PriceFilter(held_back), {}
            self._quotes[listing] = quote
            if quote.price:
                self._filters[listing].observe(quote.price, now, self.profit.smoothing)
            if wanted:
                kept.append(quote)
        return kept

    def coin_prices(self, now: float) -> list[CoinPrice]:
        """Every listing of an installed algorithm."""
        taken = [(self.listing(pool), pool) for pool in self.config.pools]
        prices = []
        for listing, quote in self._quotes.items():
            pools = [pool for its_listing, pool in taken if its_listing == listing]
            if name := pools[0].algorithm if pools else self._installed.get(name_key(listing.algorithm)):
                priced = self._priced(Candidate(0, ""), listing, now)
                polled = None if priced.age is None else time.time() - (time.monotonic() - now) - priced.age
                about = priced.source, quote.time or polled, quote.height, tuple(pool.name for pool in pools)
                prices.append(CoinPrice(listing, name, priced.price, *about))
        return prices

    def listing(self, pool: PoolConfig) -> Listing | str:
        """Return the listing in the first of the pool's feeds that has one, or else the reason."""
        if (key := (pool.algorithm, pool.coin, pool.feed)) not in self._matches:
            self._matches[key] = self._match(pool)
        what = f"{pool.coin} under {pool.algorithm}" if pool.coin else pool.algorithm
        return self._matches[key] or "; ".join(
            f"{feed} does not list {what}" if feed in self._answered else self._why_unanswered(feed)
            for feed in self._feeds_of(pool)
        )

    def _match(self, pool: PoolConfig) -> Listing | str:
        coin = (pool.coin or "").lower()
        for feed in self._feeds_of(pool):
            found = [key for key in self._filters if key.feed == feed]
            if coin:
                found = [key for key in found if coin in (key.coin.lower(), key.title.lower())]
            exact = [key for key in found if name_key(key.algorithm) in self._names[pool.algorithm]]
            found = exact or [
                key for key in found if coin and name_key(key.algorithm) in self._related[pool.algorithm]
            ]
            if len(found) == 1:
                return found[0]
            if found:
                coins = [key.title if coin else key.coin or key.algorithm for key in found[:_COINS_NAMED]]
                advice = "name one as the pool's coin"
                return f"{feed} lists several coins for {pool.algorithm}: {', '.join(coins)}; {advice}"
        return ""

    def _feeds_of(self, pool: PoolConfig) -> list[str]:
        return [pool.feed] if pool.feed else list(self._max_age)

    def _why_unanswered(self, feed: str) -> str:
        return f"{feed}: {self.problems.get(feed, 'no new price')}"

    def candidate(self, index: int, now: float) -> Candidate:
        """What is known of a pool without regard to any card."""
        pool = self.config.pools[index]
        blank, listing = Candidate(index, pool.name, pool.algorithm, fee=pool.fee / 100), self.listing(pool)
        if isinstance(listing, str):
            all_answered = all(feed in self._answered for feed in self._feeds_of(pool))
            return replace(blank, source=listing, unlisted=all_answered)
        return self._priced(blank, listing, now)

    def _priced(self, blank: Candidate, listing: Listing, now: float) -> Candidate:
        price_filter, source = self._filters[listing], f"{listing.feed} {listing.coin}".strip()
        max_age = self._max_age[listing.feed]
        if self._answered[listing.feed] - price_filter.quoted > max_age:
            lack = "no longer has a price for it" if price_filter.price else "lists it with no price"
            return replace(blank, source=f"{listing.feed} {lack}", unlisted=True)
        if price_filter.note:
            source = f"{source}: {price_filter.note}"
        worth = self.worth(currency := self.currency_of(listing), now)
        blank.pending = worth and price_filter.pending and price_filter.pending * worth
        if price_filter.price is None:
            return replace(blank, source=source)
        age = now - price_filter.time
        if abs(age) > max_age:
            return replace(blank, age=age, source=f"too old; {self._why_unanswered(listing.feed)}")
        if worth is None:
            return replace(blank, age=age, source=self._why_no_exchange_rate(listing.feed, currency))
        blank.provisional = price_filter.provisional
        return replace(blank, price=price_filter.price * worth, age=age, source=source)

    def _why_no_exchange_rate(self, feed: str, currency: str) -> str:
        if currency != "BTC":
            return f"{feed} is in {currency}, and the currency is {self.profit.currency}; make them the same"
        if self.profit.btc_price is None:
            return f"{feed} is in BTC; give btc_price, as a number, coinbase or coingecko"
        return f"no exchange rate; {self._why_unanswered(BTC_PRICE)}"

    def currency_of(self, listing: Listing) -> str:
        return self._quotes[listing].currency

    def worth(self, currency: str, now: float) -> float | None:
        """What one unit of a quote's currency is in the operator's, if that is known."""
        if currency == self.profit.currency:
            return 1.0
        return self.btc_price(now) if currency == "BTC" else None

    def btc_price(self, now: float) -> float | None:
        source, price_filter = self.profit.btc_price, self._filters.get(EXCHANGE_RATE)
        if source is None:
            return 1.0 if self.profit.currency == "BTC" else None
        if source.fixed:
            return source.fixed
        return price_filter.price if price_filter and abs(now - price_filter.time) <= source.max_age else None

    def power_cost(self, watts: float | None, now: float) -> float:
        """Return a day's cost at the present tariff. The last tariff of the day runs on past midnight."""
        tariff, clock = self.profit.electricity, time.strftime("%H:%M", time.localtime(now))
        if not tariff or not watts:
            return 0.0
        start = max((start for start in tariff if start <= clock), default=max(tariff))
        return kwh_a_day(watts) * tariff[start]

    def money(self, now: float) -> str:
        """The unit of every amount, with the exchange rate and its source."""
        currency, source, price = self.profit.currency, self.profit.btc_price, self.btc_price(now)
        if source is None:
            return f"{currency} a day"
        worth = f"{price:g} {currency}" if price else "unknown"
        return f"{currency} a day; 1 BTC is {worth} ({source.origin})"
