"""Turns the history into a tape for each card."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hashrig.profit.appraisal import Verdict
from hashrig.profit.history import Poll
from hashrig.profit.market import EXCHANGE_RATE, Listing, Market
from hashrig.profit.replay import Table, Tape
from hashrig.profit.tracker import CONFIRMING_POLLS

_Series = dict[float, float]


def tapes(market: Market, polls: Iterable[Poll], verdicts: Iterable[Verdict]) -> Iterator[tuple[str, Tape]]:
    """With each card's last measurements, and the config's fees and electricity prices."""
    series: defaultdict[Listing, _Series] = defaultdict(dict)
    for moment, feed, quotes in polls:
        for quote in market.observe(feed, quotes, moment):
            if quote.price:
                series[Listing.of(feed, quote)][moment] = quote.price
    listed = [
        (pool, listing)
        for pool in market.config.pools
        if isinstance(listing := market.listing(pool), Listing) and listing in series
    ]
    times = sorted({moment for _, listing in listed for moment in series[listing]})
    source = market.profit.btc_price
    fetched = source is not None and source.fixed is None
    if len(times) < 2 or (fetched and EXCHANGE_RATE not in series):
        return
    btc = _settled(series[EXCHANGE_RATE], times) if fetched else np.full(len(times), market.btc_price(0))
    max_ages = {feed.name: feed.max_age for feed in market.profit.feeds}
    # A long gap is time in which the rig was off or blind, and it counts for no strategy.
    lengths = np.minimum(np.diff(times, append=times[-1]), max(max_ages.values()))
    for verdict in verdicts:
        measured = {(c.name, c.algorithm): c for c in verdict.candidates if c.rate}
        columns = [
            (card, listing, (card.rate or 0) * (1 - pool.fee / 100) * card.accepted)
            for pool, listing in listed
            if (card := measured.get((pool.name, pool.algorithm)))
        ]
        if columns:
            promised = [[series[key].get(t, np.nan) * scale for t in times] for _, key, scale in columns]
            tape = Tape(
                names=[card.name for card, _, _ in columns],
                times=times,
                lengths=lengths.tolist(),
                quotes=np.array(promised).T,
                revenue=np.array([_settled(series[key], times) * btc * scale for _, key, scale in columns]).T,
                power=np.array([[market.power_cost(card.watts, t) for card, _, _ in columns] for t in times]),
                btc_prices=btc.tolist(),
                switch_costs=[card.switch_cost for card, _, _ in columns],
                max_ages=[max_ages[key.feed] for _, key, _ in columns],
            )
            yield verdict.device, tape


def _settled(series: _Series, times: list[float]) -> Table:
    """The price at each time, as the median of the seven polls around it: no pool pays a spike."""
    reach = CONFIRMING_POLLS - 1
    padded = np.pad(np.array(list(series.values())), reach, mode="median", stat_length=4 * reach + 1)
    medians: Table = np.median(sliding_window_view(padded, 2 * reach + 1), axis=1)
    return medians[np.maximum(np.searchsorted(list(series), times, side="right") - 1, 0)]
