"""The `profit` section."""

import re
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationInfo, model_validator

from hashrig.config.document import Missing, is_set
from hashrig.config.values import (
    COIN_FIGURES,
    Duration,
    File,
    KeyProblem,
    Percent,
    Secret,
    Section,
    Word,
    listed,
    lowered,
    short_for,
    time_between,
)
from hashrig.text import suggestion

DAY = 86400.0
BTC_PRICE = "btc_price"
"""The name that the exchange rate has among the feeds."""
BTC_SERVICES = {
    "coinbase": ("https://api.coinbase.com/v2/exchange-rates?currency=BTC", "data.rates.{CODE}"),
    "coingecko": (
        "https://api.coingecko.com/api/v3/simple/price?ids=bitcoin&vs_currencies={code}",
        "bitcoin.{code}",
    ),
}
"""The address and the field of each service that `btc_price` can name. The currency is filled in."""
PUBLIC_INTERVAL = 60.0
_POLLS_UNTIL_TOO_OLD = 15
_Interval = Annotated[Duration, time_between(0.01, DAY)]


def _web_address(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    try:
        url = urlsplit(text)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return SecretStr(text)
    except ValueError:
        pass
    raise ValueError("expected an http:// or https:// address; a file goes under the key `file`")


_Url = Annotated[Secret, AfterValidator(_web_address)]
_Currency = Annotated[Word, AfterValidator(str.upper)]


class Source(Section):
    """Where prices come from, and how they are fetched."""

    url: _Url | None = None
    """Never shown, since it may hold an API key."""
    file: File | None = None
    """Read this file in place of a url."""
    interval: _Interval = 60.0
    """The time between polls. The default is the profit section's."""
    timeout: Annotated[Duration, time_between(0.01, 600)] = 10.0
    """For one whole poll."""
    max_bytes: Annotated[int, Field(ge=1, le=64 << 20)] = 2 << 20
    """A longer reply is refused."""
    max_age: Annotated[Duration, time_between(0.01, 30 * DAY)] = Field(
        default_factory=lambda values: values.get("interval", 0) * _POLLS_UNTIL_TOO_OLD
    )
    """An older price no longer counts. The default is 15 intervals."""

    @property
    def place(self) -> str:
        """The file or the host, which is safe to show."""
        return str(urlsplit(self.url.get_secret_value()).hostname if self.url else self.file)

    @model_validator(mode="after")
    def _source_agrees(self) -> Self:
        if self.url and self.file:
            raise KeyProblem("file", "replaces url; remove one of the two")
        if self.max_age <= self.interval:
            raise KeyProblem("max_age", "must be longer than interval")
        return self


class FeedConfig(Source):
    """A feed of prices."""

    kind: Annotated[Word, BeforeValidator(lowered)]
    """whattomine, nicehash, yiimp, file, or a plugin's."""
    name: Annotated[Word, BeforeValidator(lowered)] = Field(
        default_factory=lambda values: values.get("kind", "")
    )
    """What a pool's `feed` calls it. The default is its kind."""


class BtcPrice(Source):
    """What one bitcoin is worth in `currency`."""

    fixed: Annotated[float, Field(gt=0)] | None = None
    """Your own figure."""
    field: Word | None = None
    """Where the number is in the JSON at `url` or in `file`, such as bitcoin.eur."""
    service: Annotated[Word, BeforeValidator(lowered)] | None = None
    """coinbase or coingecko, whose address and field hashrig knows."""

    @property
    def origin(self) -> str:
        """Where the figure is from, in words that are safe to show."""
        if self.fixed:
            return "fixed in the config"
        return f"from {self.service}" if self.service else f"{self.field} from {self.place}"

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        elsewhere = bool(self.url or self.file)
        if (self.fixed is None) != bool(elsewhere or self.service) or (self.service and self.field):
            raise ValueError(Missing("give either a number, or a service, or a url or file with its field"))
        if self.service is None:
            if self.fixed is None and not self.field:
                raise KeyProblem(
                    "field", Missing("is missing; say where the number is in the reply, such as bitcoin.eur")
                )
        elif self.service not in BTC_SERVICES:
            raise ValueError(f"expected a number or a service; {suggestion(self.service, BTC_SERVICES)}")
        elif self.interval < PUBLIC_INTERVAL and not elsewhere:
            raise ValueError(f"{self.service} is a public service; its interval must be 60s or more")
        return self


class Figure(Section):
    """A number, or where to read it."""

    fixed: Annotated[float, Field(gt=0)] | None = None
    """Your own figure."""
    url: _Url | None = None
    """The default is the coin's. Never shown, since it may hold an API key."""
    field: Word | None = None
    """Where the number is in the JSON, such as network.reward. Without it, the whole reply is the number."""
    times: Annotated[float, Field(gt=0)] = 1.0
    """The number is multiplied by this: 1e-8 for a reward in satoshi, or 1e12 for a rate in TH/s."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.fixed is None) != bool(self.url or self.field):
            raise ValueError(Missing("give either a number, or a url or a field to read it from"))
        return self


_Figure = Annotated[Figure, short_for("fixed", Figure, float)]


class CoinConfig(Source):
    """A coin that no feed lists, priced from its network's figures."""

    coin: Word
    """Its ticker."""
    name: Annotated[Word, BeforeValidator(lowered)] = Field(
        default_factory=lambda values: values.get("coin", "").lower()
    )
    """What a pool's `feed` calls it. The default is its ticker."""
    algorithm: Word
    reward: _Figure
    """The coins that a block pays its miner."""
    block_time: _Figure
    """The seconds between two blocks of this algorithm."""
    network_rate: _Figure
    """The whole network's rate in H/s, or in the algorithm's own unit, such as g/s."""
    price: _Figure
    """What one coin sells for."""
    currency: _Currency | None = None
    """The unit of `price`: BTC, or the profit section's currency, which is the default."""
    height: _Figure | None = None
    """The chain's height, which tells `profit rank` the size of a dataset."""

    @property
    def figures(self) -> dict[str, Figure]:
        return {name: figure for name in COIN_FIGURES if (figure := getattr(self, name))}

    @model_validator(mode="after")
    def _fields_have_a_place(self) -> Self:
        for name, figure in self.figures.items():
            if figure.fixed is None and not (figure.url or self.url or self.file):
                raise KeyProblem(name, Missing("needs a url, here or for the whole coin"))
        return self


def _number_or_service(value: Any) -> Any:
    if isinstance(value, str) and value.strip().isalpha():
        return {"service": value}
    return {"fixed": value} if isinstance(value, str | int | float) else value


def _with_interval(source: Any, section: ValidationInfo) -> Any:
    """A source with no interval of its own takes the section's."""
    if isinstance(source, dict) and not is_set("interval", source.get("interval")):
        return {**source, "interval": section.data.get("interval")}
    return source


def _by_time_of_day(prices: dict[str, float]) -> dict[str, float]:
    tariff = {}
    for start, price in prices.items():
        if not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", start):
            raise ValueError("expected a price, or lines such as '07:00: 0.30' from 00:00 to 23:59")
        tariff[start.zfill(5)] = price
    if len(tariff) < len(prices):
        raise ValueError("has two prices for one time of day")
    return dict(sorted(tariff.items()))


_Feed = Annotated[FeedConfig, BeforeValidator(_with_interval), short_for("kind", FeedConfig, str)]
_Coin = Annotated[CoinConfig, BeforeValidator(_with_interval)]
_BtcPrice = Annotated[
    BtcPrice,
    BeforeValidator(_with_interval),
    BeforeValidator(_number_or_service, json_schema_input_type=BtcPrice | float | str),
]
_Tariff = Annotated[dict[str, float], AfterValidator(_by_time_of_day), short_for("00:00", dict, float)]


class Policy(Section):
    """When a switch is worth making."""

    margin: Percent = 5.0
    """The least gain, in percent of the present revenue."""
    horizon: Annotated[Duration, time_between(0.01, 30 * DAY)] = 1800.0
    """The gain must repay the switch's cost within this time."""
    min_stay: Annotated[Duration, time_between(0, 30 * DAY)] = 300.0
    """The least time between two switches of one card."""
    smoothing: Annotated[Duration, time_between(0, DAY)] = 150.0
    """The time constant of the average that is taken of each price."""
    idle_at_loss: bool = False
    """Rest a card whose power costs more than any pool pays."""


class ProfitConfig(Policy):
    """Each card mines the pool that pays it best."""

    interval: _Interval = 60.0
    """The time between polls of each feed that gives no interval of its own."""
    feeds: Annotated[tuple[_Feed, ...], BeforeValidator(listed)] = ()
    """Only these, and those that pools name, are contacted."""
    coins: Annotated[tuple[_Coin, ...], BeforeValidator(listed)] = ()
    """Coins that no feed lists, each priced from its reward, block time, network rate and exchange price."""
    dry_run: bool = False
    """Log decisions, and mine in priority order all the same."""
    currency: _Currency = "BTC"
    """The unit of `electricity`, and of every amount that is shown."""
    btc_price: _BtcPrice | None = None
    """Needed where a price is in BTC and the currency is another: a number, coinbase or coingecko."""
    electricity: _Tariff = Field(default_factory=dict)
    """The price of a kWh, or prices by the local time from which each holds."""
    watts: Annotated[float, Field(gt=0, le=5000)] | None = None
    """Assumed for a card that does not report its power."""
    benchmark_time: Annotated[Duration, time_between(0.1, 3600)] = 10.0
    """How long a missing rate is measured for."""
    history_file: File | None = None
    """The SQLite history. The default is in the state folder, under the rig's name."""
    history_days: Annotated[float, Field(gt=0, le=3650)] = 30.0
    """Older history is deleted."""

    @property
    def sources(self) -> dict[str, Source]:
        """The feeds and then the coins, by name."""
        listed: tuple[FeedConfig | CoinConfig, ...] = (*self.feeds, *self.coins)
        return {source.name: source for source in listed}

    @model_validator(mode="after")
    def _money_agrees(self) -> Self:
        if self.currency == "BTC" and (self.btc_price or self.electricity):
            raise KeyProblem(
                BTC_PRICE if self.btc_price else "electricity", Missing("needs currency, such as EUR")
            )
        return self
