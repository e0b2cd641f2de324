"""Turns the history into a price series for each card."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hashrig.profit.history.database import Poll
from hashrig.profit.policy.decision import Evaluation
from hashrig.profit.policy.replay import PriceSeries, Table
from hashrig.profit.prices.filter import CONFIRMING_POLLS
from hashrig.profit.prices.market import EXCHANGE_RATE, Listing, Market

_Prices = dict[float, float]


def recorded_series(
    market: Market, polls: Iterable[Poll], evaluations: Iterable[Evaluation]
) -> Iterator[tuple[str, PriceSeries]]:
    """Each series uses the card's last measurements, and the config's fees and electricity prices."""
    by_currency: defaultdict[tuple[Listing, str], _Prices] = defaultdict(dict)
    for moment, feed, quotes in polls:
        for quote in market.observe(feed, quotes, moment):
            if quote.price:
                by_currency[Listing.of(feed, quote), quote.currency][moment] = quote.price
    prices = _usable(market, by_currency)
    listed = [
        (pool, listing)
        for pool in market.config.pools
        if isinstance(listing := market.listing(pool), Listing) and listing in prices
    ]
    times = sorted({moment for _, listing in listed for moment in prices[listing]})
    if len(times) < 2:
        return
    fixed = market.profit.btc_price and market.profit.btc_price.fixed
    fetched = not fixed and market.profit.btc_price and prices.get(EXCHANGE_RATE)
    btc = _medians(fetched, times) if fetched else np.full(len(times), fixed or 1.0)
    worth = {key: btc if market.currency_of(key) == "BTC" else 1.0 for _, key in listed}
    max_ages = {name: source.max_age for name, source in market.profit.sources.items()}
    # A long gap is time in which the rig was off or had no prices, and it counts for no strategy.
    lengths = np.minimum(np.diff(times, append=times[-1]), max(max_ages.values()))
    for evaluation in evaluations:
        measured = {(c.name, c.algorithm): c for c in evaluation.candidates if c.rate}
        columns = [
            (card, listing, (card.rate or 0) * (1 - pool.fee / 100) * card.accepted)
            for pool, listing in listed
            if (card := measured.get((pool.name, pool.algorithm)))
        ]
        if columns:
            promised = [[prices[key].get(t, np.nan) * scale for t in times] for _, key, scale in columns]
            series = PriceSeries(
                names=[card.name for card, _, _ in columns],
                times=times,
                lengths=lengths.tolist(),
                quotes=np.array(promised).T,
                revenue=np.array(
                    [_medians(prices[key], times) * worth[key] * scale for _, key, scale in columns]
                ).T,
                power=np.array([[market.power_cost(card.watts, t) for card, _, _ in columns] for t in times]),
                btc_prices=btc.tolist(),
                switch_costs=[card.switch_cost for card, _, _ in columns],
                max_ages=[max_ages[key.feed] for _, key, _ in columns],
                in_btc=[market.currency_of(key) == "BTC" for _, key, _ in columns],
            )
            yield evaluation.device, series


def _usable(market: Market, by_currency: dict[tuple[Listing, str], _Prices]) -> dict[Listing, _Prices]:
    """Each listing's prices in its last currency, where that can be turned into the operator's."""
    source, currencies = market.profit.btc_price, {market.profit.currency}
    if source and (source.fixed or (EXCHANGE_RATE, "BTC") in by_currency):
        currencies.add("BTC")
    return {
        listing: prices
        for (listing, currency), prices in by_currency.items()
        if currency == market.currency_of(listing) and currency in currencies
    }


def _medians(prices: _Prices, times: list[float]) -> Table:
    """The price at each time, as the median of the seven polls around it: no pool pays a spike."""
    reach = CONFIRMING_POLLS - 1
    padded = np.pad(np.array(list(prices.values())), reach, mode="median", stat_length=4 * reach + 1)
    medians: Table = np.median(sliding_window_view(padded, 2 * reach + 1), axis=1)
    return medians[np.maximum(np.searchsorted(list(prices), times, side="right") - 1, 0)]
