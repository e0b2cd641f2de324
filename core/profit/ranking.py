"""Ranks every priced coin by what it would earn on each model of card, whether or not a pool mines it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.registry import installed_plugins
from hashrig.config import Config
from hashrig.config.sections.profit import ProfitConfig
from hashrig.devices.info import DeviceInfo
from hashrig.profit.history.rates import Rate, Rates
from hashrig.profit.prices.market import CoinPrice, kwh_a_day
from hashrig.text import format_bytes, name_key

_MINUTES_A_DAY = 1440
NOT_MEASURED = "its rate is not measured yet; `hashrig profit rank` does that"


@dataclass(frozen=True)
class DatasetToday:
    epoch: int
    size: int
    """The bytes of the dataset and of the cache that it is built from."""
    height: int
    basis: Literal["feed", "date"]
    """Whether the height is the feed's, or is estimated from the date."""
    stand_in: str = ""
    """The coin whose chain the estimate is for, if that is another coin."""

    def __str__(self) -> str:
        if self.basis == "feed":
            return f"at the feed's height of {self.height:,}"
        return f"estimated from the date{f', as for {self.stand_in}' if self.stand_in else ''}"


@dataclass(frozen=True)
class Entry:
    """One coin on one card. Amounts are for a day, in the operator's currency, before any pool's fee."""

    coin: CoinPrice
    dataset: DatasetToday | None = None
    left_out: str = ""
    """Why it has no rank."""
    rate: float | None = None
    watts: float | None = None
    revenue: float | None = None
    power_cost: float | None = None

    @property
    def name(self) -> str:
        return self.coin.listing.coin or self.coin.algorithm

    @property
    def net(self) -> float | None:
        return None if self.revenue is None else self.revenue - (self.power_cost or 0.0)

    @property
    def break_even(self) -> float | None:
        """The price of a kWh at which power takes the whole revenue."""
        return self.revenue / kwh_a_day(self.watts) if self.revenue is not None and self.watts else None


@dataclass(frozen=True)
class CardModel:
    """Cards that have the same name, driver, memory and settings, and so are measured only once."""

    cards: Sequence[Rates]

    @property
    def device(self) -> DeviceInfo:
        return self.cards[0].device

    def rate(self, algorithm: str) -> Rate | None:
        return next(filter(None, (card.get(algorithm) for card in self.cards)), None)


def card_models(cards: Iterable[Rates]) -> list[CardModel]:
    alike = defaultdict(list)
    for card in cards:
        alike[card.model].append(card)
    return [CardModel(group) for group in alike.values()]


def configured(config: Config, name: str) -> Algorithm:
    return installed_plugins().algorithm(name, config.algorithms.get(name))


def dataset_today(algorithm: Algorithm, coin: CoinPrice, now: float) -> DatasetToday | None:
    """None without a dataset or a height. Raises ValueError for a height that the plugin cannot mine."""
    if (dataset := algorithm.dataset) is None:
        return None
    ticker = name_key(coin.listing.coin)
    own = next((chain for chain in algorithm.chains if name_key(chain.ticker) == ticker), None)
    if coin.height and (own is None or own.own_height):
        today = DatasetToday(0, 0, coin.height, "feed")
    elif algorithm.chains:
        chain = own or algorithm.chains[0]
        today = DatasetToday(0, 0, chain.height_at(now), "date", "" if own else chain.ticker)
    else:
        return None
    epoch = dataset.epoch(dataset.epoch_at(today.height))
    return replace(today, epoch=epoch.number, size=epoch.dataset_bytes + epoch.cache_bytes)


def mean_tariff(profit: ProfitConfig) -> float:
    """The price of a kWh over a whole day. The last tariff runs on past midnight."""
    starts = [60 * int(start[:2]) + int(start[3:]) for start in profit.electricity]
    ends = [*starts[1:], *(start + _MINUTES_A_DAY for start in starts[:1])]
    spans = zip(starts, ends, profit.electricity.values(), strict=True)
    return sum((end - start) / _MINUTES_A_DAY * price for start, end, price in spans)


def screen(config: Config, coin: CoinPrice, device: DeviceInfo, now: float) -> Entry:
    """All that can be said of a coin before it is measured."""
    if coin.price is None:
        return Entry(coin, left_out=coin.source)
    try:
        dataset = dataset_today(configured(config, coin.algorithm), coin, now)
    except ValueError as error:
        return Entry(coin, left_out=f"its height cannot be mined: {error}")
    if dataset and dataset.size > device.limits.memory:
        needs, has = format_bytes(dataset.size), format_bytes(device.limits.memory)
        return Entry(
            coin, dataset, f"its dataset does not fit: it needs {needs} ({dataset}), and the card has {has}"
        )
    return Entry(coin, dataset)


def rank(
    entries: Iterable[Entry], model: CardModel, profit: ProfitConfig, faults: Mapping[str, str]
) -> list[Entry]:
    """The best comes first, and those that are left out last. `faults` are by algorithm."""
    tariff = mean_tariff(profit)

    def priced(entry: Entry) -> Entry:
        known, fault = model.rate(entry.coin.algorithm), faults.get(entry.coin.algorithm)
        if entry.left_out or entry.coin.price is None:
            return entry
        if fault or known is None:
            return replace(entry, left_out=fault or NOT_MEASURED)
        watts = known.watts or profit.watts
        cost = watts and kwh_a_day(watts) * tariff
        return replace(
            entry, rate=known.rate, watts=watts, revenue=known.rate * entry.coin.price, power_cost=cost
        )

    return sorted(
        map(priced, entries),
        key=lambda each: (each.net is None, -(each.net or 0), each.coin.algorithm, each.name),
    )
