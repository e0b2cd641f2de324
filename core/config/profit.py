"""The `profit` section."""

import re
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationInfo, model_validator

from hashrig.config.document import is_set
from hashrig.config.values import (
    Duration,
    File,
    KeyProblem,
    Percent,
    Secret,
    Section,
    Word,
    listed,
    lowered,
    time_between,
)

DAY = 86400.0
BTC_PRICE = "btc_price"
"""The name that the exchange rate has among the feeds."""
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


class Source(Section):
    """Where prices come from, and how they are fetched."""

    url: Annotated[Secret, AfterValidator(_web_address)] | None = None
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

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.fixed is None) == (not (self.url or self.file)):
            raise ValueError("give either a number, or a url or file with its field")
        if self.fixed is None and not self.field:
            raise KeyProblem("field", "is missing; say where the number is in the reply, such as bitcoin.eur")
        return self


def _short_for(key: str, model: Any, scalar: Any) -> BeforeValidator:
    """One value stands for a section that has only `key`."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str | int | float) else value,
        json_schema_input_type=model | scalar,
    )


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


_Feed = Annotated[FeedConfig, BeforeValidator(_with_interval), _short_for("kind", FeedConfig, str)]
_BtcPrice = Annotated[BtcPrice, BeforeValidator(_with_interval), _short_for("fixed", BtcPrice, float)]
_Tariff = Annotated[dict[str, float], AfterValidator(_by_time_of_day), _short_for("00:00", dict, float)]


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
    dry_run: bool = False
    """Log decisions, and mine in priority order all the same."""
    currency: Annotated[Word, AfterValidator(str.upper)] = "BTC"
    """The unit of `electricity`, and of every amount that is shown."""
    btc_price: _BtcPrice | None = None
    """Needed with any currency but BTC."""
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

    @model_validator(mode="after")
    def _money_agrees(self) -> Self:
        if self.currency != "BTC" and self.btc_price is None:
            raise KeyProblem("currency", "needs btc_price: what one bitcoin is worth in it, or where to ask")
        if self.currency == "BTC" and (self.btc_price or self.electricity):
            raise KeyProblem(BTC_PRICE if self.btc_price else "electricity", "needs currency, such as EUR")
        return self
