"""Reads the numbers that the config points at in JSON replies: the price of bitcoin, and a coin's figures."""

from typing import Any

from hashrig.config.sections.profit import BTC_PRICE, BTC_SERVICES, BtcPrice, CoinConfig, Figure
from hashrig.profit.prices.feed import Feed, FeedError, Quote, block_height, daily_income, positive
from hashrig.text import printable


def _number_at(reply: Any, field: str | None, what: str) -> float:
    """With no `field`, the whole reply is the number."""
    for key in field.split(".") if field else ():
        try:
            reply = reply[int(key) if isinstance(reply, list) else key]
        except (LookupError, TypeError, ValueError):
            raise FeedError(f"{what}: the reply has no '{printable(key)}'") from None
    if (number := positive(reply)) is None:
        raise FeedError(f"{what}: {printable(field or 'the reply')} is not a number above 0")
    return number


def exchange_rate_feed(source: BtcPrice, currency: str) -> Feed:
    url, field = None, source.field
    if source.service:
        url, field = (
            text.format(CODE=currency, code=currency.lower()) for text in BTC_SERVICES[source.service]
        )
    return Feed(BTC_PRICE, lambda reply: [Quote(BTC_PRICE, _number_at(reply, field, BTC_PRICE))], url)


def coin_urls(coin: CoinConfig) -> list[str]:
    """Each address once, however many figures it holds."""
    urls = (figure.url or coin.url for figure in coin.figures.values() if figure.fixed is None)
    return list(dict.fromkeys(url.get_secret_value() for url in urls if url))


def coin_feed(coin: CoinConfig, currency: str) -> Feed:
    """Its parser takes the coin's file, if it has one, and then a reply for each of `coin_urls`."""
    places: list[str | None] = [*([None] if coin.file else []), *coin_urls(coin)]

    def parse(*replies: Any) -> list[Quote]:
        def value(name: str, figure: Figure) -> float:
            if figure.fixed is not None:
                return figure.fixed * figure.times
            url = figure.url or coin.url
            reply = replies[places.index(url.get_secret_value() if url else None)]
            return _number_at(reply, figure.field, name) * figure.times

        found = {name: value(name, figure) for name, figure in coin.figures.items()}
        price = daily_income(found["reward"], found["block_time"], found["network_rate"], found["price"])
        height = block_height(found.get("height"))
        return [Quote(coin.algorithm, price, coin.coin, currency=coin.currency or currency, height=height)]

    return Feed(coin.name, parse)
