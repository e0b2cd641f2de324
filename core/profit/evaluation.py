"""Combines a card's measurements with the market's prices, and decides among the resulting candidates."""

import asyncio
import contextlib
import time
from collections.abc import Mapping, Sequence

from hashrig.algorithm.registry import installed_plugins
from hashrig.config import Config
from hashrig.config.sections.profit import ProfitConfig
from hashrig.errors import HashrigError
from hashrig.mining.snapshot import PoolStatus
from hashrig.profit.history.database import history_path, open_history
from hashrig.profit.history.rates import Rates
from hashrig.profit.policy.decision import Candidate, Evaluation, Position, decide
from hashrig.profit.prices.feed import FeedError
from hashrig.profit.prices.market import Market
from hashrig.profit.prices.polling import Poller, pollers

_UNMEASURED_SWITCH = 3.0
"""The seconds that a switch is assumed to cost until the card has made it once."""
_ASSUMED_ACCEPTED = 50
"""A pool starts with so many accepted shares, so that one early reject does not rule it out."""
_POLLS_READ_BACK = 15


class Evaluator:
    """Evaluates any number of cards at the prices of the moment at which it was made."""

    def __init__(self, market: Market, pools: Sequence[PoolStatus] = ()) -> None:
        self.now, self._time, self._profit = time.monotonic(), time.time(), market.profit
        self._money, self._cost_per_watt = market.money(self.now), market.power_cost(1, self._time)
        self._pools = [market.candidate(index, self.now) for index in range(len(market.config.pools))]
        for candidate, pool in zip(self._pools, pools, strict=False):
            shares = pool.shares
            candidate.accepted = (shares.accepted + _ASSUMED_ACCEPTED) / (shares.settled + _ASSUMED_ACCEPTED)

    def evaluate(
        self, device: str, rates: Rates, obstacles: Mapping[int, str], position: Position
    ) -> Evaluation:
        """`obstacles` has every pool that the card is set up for, with "" for those that it can mine."""
        candidates = [self._candidate(self._pools[pool], rates, why) for pool, why in obstacles.items()]
        decision = decide(candidates, position, self.now, self._profit)
        return Evaluation(self._time, device, decision, candidates, self._profit.dry_run, self._money)

    def _candidate(self, pool: Candidate, rates: Rates, obstacle: str) -> Candidate:
        candidate = Candidate(**vars(pool))
        candidate.obstacle = obstacle
        if known := rates.get(pool.algorithm):
            candidate.rate, candidate.watts = known.rate, known.watts or self._profit.watts
            candidate.power_cost = (candidate.watts or 0) * self._cost_per_watt
            candidate.switch_cost = _UNMEASURED_SWITCH if known.switch_cost is None else known.switch_cost
        elif self._profit.dry_run and not obstacle:
            candidate.obstacle = "no rate is stored, and a dry run does not mine it to find out"
        return candidate


def poll_once(market: Market) -> None:
    """Ask every source at the same time, for a command that has no event loop."""

    async def poll(poller: Poller) -> None:
        try:
            market.observe(poller.name, await poller.poll(), time.monotonic())
        except FeedError as error:
            market.problems[poller.name] = str(error)
        finally:
            await poller.close()

    async def poll_all() -> None:
        await asyncio.gather(*map(poll, pollers(market.profit, installed_plugins())))

    asyncio.run(poll_all())


def market_from_history(config: Config, profit: ProfitConfig) -> Market:
    """It starts from the history's last polls, so that a restart does not mistake a spike for the price."""
    market, now, clock = Market(config, profit, installed_plugins()), time.time(), time.monotonic()
    sources = [*profit.sources.values(), *filter(None, [profit.btc_price])]
    span = max(max(source.max_age, source.interval * _POLLS_READ_BACK) for source in sources)
    with contextlib.suppress(HashrigError), open_history(history_path(config)) as history:
        for moment, feed, quotes in history.polls(now - span):
            if moment <= now:
                market.observe(feed, quotes, clock - (now - moment))
    return market
