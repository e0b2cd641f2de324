"""The prices that are known, which of them is a pool's, and what power costs."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from hashrig.algorithm.registry import Registry
from hashrig.config import Config, PoolConfig
from hashrig.config.profit import BTC_PRICE, ProfitConfig
from hashrig.profit.decision import Candidate
from hashrig.profit.feed import Quote
from hashrig.profit.tracker import Tracker

_MOST_LISTINGS = 4096
_COINS_NAMED = 8


@dataclass(frozen=True)
class Listing:
    feed: str
    algorithm: str
    coin: str = ""
    title: str = ""

    @classmethod
    def of(cls, feed: str, quote: Quote) -> "Listing":
        return cls(feed, quote.algorithm, quote.coin, quote.title)


EXCHANGE_RATE = Listing(BTC_PRICE, BTC_PRICE)


class Market:
    def __init__(self, config: Config, profit: ProfitConfig, registry: Registry) -> None:
        self.config, self.profit = config, profit
        self.problems: dict[str, str] = {}
        """Why a feed's last poll failed."""
        self._max_age = {feed.name: feed.max_age for feed in profit.feeds}
        self._trackers: dict[Listing, Tracker] = {}
        self._answered: dict[str, float] = {}
        """When each feed last did."""
        self._names: dict[str, set[str]] = {}
        self._kin: dict[str, set[str]] = {}
        """Feeds list some coins under a sister algorithm, which will do for a pool that names its coin."""
        for name in {pool.algorithm for pool in config.pools}:
            algorithm = registry.algorithm(name)
            self._names[name] = {alias.lower() for alias in (name, *algorithm.aliases)}
            family = algorithm.format.family
            sisters = {a.name for a in registry.algorithms.values() if a.format.family == family}
            self._kin[name] = self._names[name] | (sisters & set(algorithm.confused_with))
        self._wanted = {BTC_PRICE}.union(*self._kin.values())

    def observe(self, feed: str, quotes: Iterable[Quote], now: float) -> list[Quote]:
        """Take in one poll, and return the quotes that concern this rig."""
        late = feed in self._answered
        self._answered[feed] = now
        self.problems.pop(feed, None)
        kept = {Listing.of(feed, quote): quote for quote in quotes if quote.algorithm in self._wanted}
        for listing, quote in list(kept.items()):
            if listing not in self._trackers and len(self._trackers) >= _MOST_LISTINGS:
                del kept[listing]
                continue
            tracker = self._trackers.setdefault(listing, Tracker(late or not quote.price))
            if quote.price:
                tracker.observe(quote.price, now, self.profit.smoothing)
        return list(kept.values())

    def listing(self, pool: PoolConfig) -> Listing | str:
        """From the first of its feeds that lists it. Text says why there is none."""
        feeds, coin = self._feeds_of(pool), (pool.coin or "").lower()
        for feed in feeds:
            found = [key for key in self._trackers if key.feed == feed]
            if coin:
                found = [key for key in found if coin in (key.coin.lower(), key.title.lower())]
            exact = [key for key in found if key.algorithm in self._names[pool.algorithm]]
            found = exact or [key for key in found if coin and key.algorithm in self._kin[pool.algorithm]]
            if len(found) == 1:
                return found[0]
            if found:
                coins = [key.title if coin else key.coin or key.algorithm for key in found[:_COINS_NAMED]]
                advice = "name one as the pool's coin"
                return f"{feed} lists several coins for {pool.algorithm}: {', '.join(coins)}; {advice}"
        what = f"{pool.coin} under {pool.algorithm}" if coin else pool.algorithm
        return "; ".join(
            f"{feed} does not list {what}" if feed in self._answered else self._silence(feed)
            for feed in feeds
        )

    def _feeds_of(self, pool: PoolConfig) -> list[str]:
        return [pool.feed] if pool.feed else list(self._max_age)

    def _silence(self, feed: str) -> str:
        return f"{feed}: {self.problems.get(feed, 'no new price')}"

    def candidate(self, index: int, now: float) -> Candidate:
        """What is known of a pool without regard to any card."""
        pool = self.config.pools[index]
        blank, listing = Candidate(index, pool.name, pool.algorithm, fee=pool.fee / 100), self.listing(pool)
        if isinstance(listing, str):
            all_answered = all(feed in self._answered for feed in self._feeds_of(pool))
            return replace(blank, source=listing, unlisted=all_answered)
        tracker, source = self._trackers[listing], f"{listing.feed} {listing.coin}".strip()
        max_age = self._max_age[listing.feed]
        if self._answered[listing.feed] - tracker.quoted > max_age:
            lack = "no longer has a price for it" if tracker.price else "lists it with no price"
            return replace(blank, source=f"{listing.feed} {lack}", unlisted=True)
        if tracker.doubt:
            source = f"{source}: {tracker.doubt}"
        if tracker.price is None:
            return replace(blank, source=source)
        age = now - tracker.time
        if abs(age) > max_age:
            return replace(blank, age=age, source=f"too old; {self._silence(listing.feed)}")
        if (btc := self.btc_price(now)) is None:
            return replace(blank, age=age, source=f"no exchange rate; {self._silence(BTC_PRICE)}")
        return replace(blank, price=tracker.price * btc, age=age, source=source)

    def btc_price(self, now: float) -> float | None:
        source, tracker = self.profit.btc_price, self._trackers.get(EXCHANGE_RATE)
        if source is None or source.fixed:
            return source.fixed if source else 1.0
        return tracker.price if tracker and abs(now - tracker.time) <= source.max_age else None

    def power_cost(self, watts: float | None, now: float) -> float:
        """For a day at the present price. The last price of the day runs on past midnight."""
        tariff, clock = self.profit.electricity, time.strftime("%H:%M", time.localtime(now))
        if not tariff or not watts:
            return 0.0
        start = max((start for start in tariff if start <= clock), default=max(tariff))
        return watts * 24 / 1000 * tariff[start]

    def money(self, now: float) -> str:
        """The unit of every amount, with the exchange rate and its source."""
        currency, source, price = self.profit.currency, self.profit.btc_price, self.btc_price(now)
        if source is None:
            return "BTC a day"
        origin = "fixed in the config" if source.fixed else f"{source.field} from {source.place}"
        worth = f"{price:g} {currency}" if price else "unknown"
        return f"{currency} a day; 1 BTC is {worth} ({origin})"
