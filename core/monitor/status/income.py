"""The JSON of /api/v1/income: each card's days, and the ranking of coins for each model of card."""

import time
from collections.abc import Callable, Sequence

from hashrig.algorithm.registry import unit_of
from hashrig.config.sections.profit import ProfitConfig
from hashrig.monitor.status.model import FORMAT, Record
from hashrig.profit.ranking import Entry, mean_tariff
from hashrig.profit.switcher import ProfitSwitcher
from hashrig.text import printable

_COINS_SERVED = 200


class Day(Record):
    """One card's sums over the time in which it mined with a known rate and price."""

    day: str
    """The rig's local date."""
    device: str
    seconds: float
    expected: float
    accepted: float
    """What the accepted shares were worth."""
    luck: float | None
    """One standard deviation of `accepted`."""
    shares: int
    power_cost: float
    unpriced_seconds: float


class Coin(Record):
    """Amounts are for one card and day, before any pool's fee."""

    coin: str
    algorithm: str
    feed: str
    pools: list[str]
    """The config's pools that mine it."""
    left_out: str
    """Why it has no rank, or else empty."""
    rate: float | None
    unit: str
    watts: float | None
    revenue: float | None
    net: float | None
    break_even: float | None
    """The price of a kWh at which `net` is zero."""
    price_age: float | None


class Ranking(Record):
    name: str
    devices: list[str]
    coins: list[Coin]
    """Best first."""


class Income(Record):
    format: int = FORMAT
    currency: str | None = None
    """None without a `profit` section."""
    electricity: float = 0.0
    """The mean price of a kWh over a day."""
    days: Sequence[Day] = ()
    """Oldest first. Days that were counted in another currency are left out."""
    rankings: Sequence[Ranking] = ()


def describe_income(
    switcher: ProfitSwitcher, profit: ProfitConfig | None, clean: Callable[[str], str]
) -> Income:
    if profit is None:
        return Income()
    days = [
        Day(day=key.day, device=key.device, luck=earned.luck, **vars(earned))
        for key, earned in sorted(switcher.accounts.days.items(), key=lambda item: item[0])
        if key.currency == profit.currency
    ]
    rankings = [
        Ranking(
            name=printable(model.device.name),
            devices=[card.device.id for card in model.cards],
            coins=[_coin(entry, clean) for entry in entries[:_COINS_SERVED]],
        )
        for model, entries in switcher.rankings()
    ]
    return Income(currency=profit.currency, electricity=mean_tariff(profit), days=days, rankings=rankings)


def _coin(entry: Entry, clean: Callable[[str], str]) -> Coin:
    price = entry.coin
    return Coin(
        coin=clean(price.listing.coin),
        algorithm=price.algorithm,
        feed=price.listing.feed,
        pools=list(price.pools),
        left_out=clean(entry.left_out),
        rate=entry.rate,
        unit=unit_of(price.algorithm),
        watts=entry.watts,
        revenue=entry.revenue,
        net=entry.net,
        break_even=entry.break_even,
        price_age=price.age(time.time()),
    )
