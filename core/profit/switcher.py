"""Chooses the pools of a running supervisor's cards by profit.

The event loop also carries the shares, so nothing here touches the disk on it or waits long for a thread.
"""

import asyncio
import contextlib
import math
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial

import structlog

from hashrig.algorithm.registry import installed_plugins
from hashrig.config import Config, PoolConfig
from hashrig.errors import HashrigError
from hashrig.mining.shares.ledger import ShareRecord
from hashrig.mining.snapshot import DeviceStatus, PoolOptions
from hashrig.mining.supervisor import Supervisor
from hashrig.pools import Outcome
from hashrig.profit import ranking
from hashrig.profit.accounts import Accounts
from hashrig.profit.evaluation import Evaluator, market_from_history
from hashrig.profit.history.database import history_path, open_history
from hashrig.profit.history.earnings import CardDay, Earned
from hashrig.profit.history.rate_meter import RateMeter
from hashrig.profit.history.rates import Rates
from hashrig.profit.history.writer import HistoryWriter
from hashrig.profit.policy.decision import Evaluation, Position
from hashrig.profit.prices.feed import Quote
from hashrig.profit.prices.market import Market
from hashrig.profit.prices.polling import Poller, pollers
from hashrig.tasks import cancel, in_thread_within
from hashrig.text import printable

_ROUTINE_INTERVAL = 300.0
_REREAD_INTERVAL = 30.0
"""Missing rates are looked for again after so many seconds, since `profit rank` may have stored them."""
_READ_TIMEOUT, _CLOSE_TIMEOUT = 5.0, 0.5

log = structlog.get_logger()


@dataclass
class _Card:
    meter: RateMeter
    reading: Future[None]
    read_at: float
    summary: object = None
    """The parts of the last decision whose change is worth a line in the log."""
    logged_at: float = -math.inf


class ProfitSwitcher:
    """`run()` lasts until it is cancelled. It follows reloads, and is idle without a `profit` section."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._positions: dict[str, Position] = {}
        self._cards: dict[str, _Card] = {}
        self._changed = asyncio.Event()
        self._history: HistoryWriter | None = None
        self._feeds: dict[object, asyncio.Task[None]] = {}
        self._market: Market | None = None
        self.accounts = Accounts(self._record_earned)
        supervisor.on_share(self._record_share)
        supervisor.on_tick(lambda _: self._changed.set())

    @property
    def evaluations(self) -> Mapping[str, Evaluation]:
        """The latest for each card. There are none for a moment after a reload."""
        current = self._market and self._market.config is self._supervisor.config
        return self._history.buffer.latest if self._history and current else {}

    @property
    def feed_problems(self) -> Mapping[str, str]:
        return self._market.problems if self._market else {}

    def rankings(self) -> list[tuple[ranking.CardModel, list[ranking.Entry]]]:
        """Every priced coin on each model of card, by the rates that are stored."""
        if (market := self._market) is None:
            return []
        coins, now, found = market.coin_prices(time.monotonic()), time.time(), []
        for model in ranking.card_models(card.meter.rates for card in self._cards.values()):
            entries = (ranking.screen(market.config, coin, model.device, now) for coin in coins)
            found.append((model, ranking.rank(entries, model, market.profit, {})))
        return found

    async def run(self) -> None:
        config = None
        try:
            while True:
                if config is not self._supervisor.config:
                    old, config = config, self._supervisor.config
                    await self._configure(config, old)
                elif self._market and (new := self._new_devices()):
                    await self._add_cards(self._market, new)
                else:
                    if self._market:
                        self._review(self._market)
                    await self._changed.wait()
                    self._changed.clear()
        finally:
            await cancel(self._feeds.values())
            await self._finish_writing()

    async def _finish_writing(self) -> None:
        writes = [card.meter.saving for card in self._cards.values() if card.meter.saving]
        if self._history:
            writes.append(self._history.close())
            await asyncio.wait([asyncio.wrap_future(write) for write in writes], timeout=_CLOSE_TIMEOUT)

    async def _configure(self, config: Config, old: Config | None) -> None:
        await self._finish_writing()
        profit, self._cards = config.profit, {}
        self.accounts.forget_prices()
        self._history = HistoryWriter(partial(history_path, config), profit.history_days) if profit else None
        market = Market(config, profit, installed_plugins()) if profit else None
        if profit:
            with contextlib.suppress(TimeoutError):
                market = await in_thread_within(partial(market_from_history, config, profit), _READ_TIMEOUT)
                if _history_name(config) != _history_name(old):
                    self.accounts.restore(
                        await in_thread_within(partial(_stored_earnings, config), _READ_TIMEOUT)
                    )
        self._market = market
        for device, position in self._positions.items():
            if old and position.pool is not None:
                self._positions[device] = replace(position, pool=_index(old.pools[position.pool], config))
        if not profit or profit.dry_run:
            for status in self._supervisor.snapshot().devices:
                self._supervisor.prefer(status.id, None)
        if not (profit and old and old.profit and old.profit.dry_run == profit.dry_run):
            self._positions = {}
        # A feed that has not changed keeps its pace and its back-off.
        wanted = {(p.name, p.source): p for p in pollers(profit, installed_plugins())} if profit else {}
        await cancel([self._feeds.pop(key) for key in list(self._feeds) if key not in wanted])
        for key, poller in wanted.items():
            if key not in self._feeds:
                polling = poller.run(partial(self._on_quotes, poller), partial(self._on_failure, poller))
                self._feeds[key] = asyncio.create_task(polling)

    def _new_devices(self) -> list[DeviceStatus]:
        """A card whose clocks have changed counts as new, since it has other rates."""
        return [
            status
            for status in self._supervisor.snapshot().devices
            if status.id not in self._cards
            or self._cards[status.id].meter.rates.clocks != status.options.clocks
        ]

    async def _add_cards(self, market: Market, devices: list[DeviceStatus]) -> None:
        loads = []
        for status in devices:
            options = status.options
            rates = Rates(
                market.config, options.device, options.settings, options.clocks, market.profit.dry_run
            )
            reading = rates.load_in_thread(installed_plugins().algorithms)
            self._cards[status.id] = _Card(
                RateMeter(rates, market.profit.benchmark_time), reading, time.monotonic()
            )
            loads.append(asyncio.wrap_future(reading))
        await asyncio.wait(loads, timeout=_READ_TIMEOUT)

    def _on_quotes(self, poller: Poller, quotes: list[Quote]) -> None:
        if self._market and self._history:
            relevant = self._market.observe(poller.name, quotes, time.monotonic())
            self._history.buffer.add_poll(poller.name, relevant, poller.source.max_age)
            self._changed.set()

    def _on_failure(self, poller: Poller, problem: str) -> None:
        if self._market:
            self._market.problems[poller.name] = problem

    def _record_share(self, share: ShareRecord, outcome: Outcome) -> None:
        if self._history:
            result = outcome.kind, printable(outcome.reason), share.hashes
            self._history.buffer.add_share(share.device, share.pool_name, share.algorithm, *result)
            if outcome.kind == "accepted":
                self.accounts.accept(share)

    def _record_earned(self, key: CardDay, earned: Earned) -> None:
        if self._history:
            self._history.buffer.add_earned(key, earned)

    def _review(self, market: Market) -> None:
        snapshot = self._supervisor.snapshot()
        evaluator = Evaluator(market, snapshot.pools)
        for status in snapshot.devices:
            card, position = self._cards[status.id], self._positions.get(status.id, Position())
            card.meter.read(status)
            if evaluator.now - card.read_at >= _REREAD_INTERVAL and card.reading.done():
                card.reading = card.meter.rates.load_in_thread(installed_plugins().algorithms)
                card.read_at = evaluator.now
            evaluation = evaluator.evaluate(status.id, card.meter.rates, status.options.obstacles, position)
            self._positions[status.id] = position.after(evaluation.decision, evaluator.now)
            self._record(card, evaluation, evaluator.now)
            currency = market.profit.currency
            self.accounts.watch(status, evaluation.candidates, snapshot.pools, currency, evaluator.now)
            if not evaluation.dry_run:
                self._act(market.config, evaluation, status.options)

    def _act(self, config: Config, evaluation: Evaluation, options: PoolOptions) -> None:
        """The pool that is being mined comes second, so that it serves until the chosen one is ready."""
        decision = evaluation.decision
        if decision.action in ("idle", "wait"):
            self._supervisor.prefer(evaluation.device, [] if decision.action == "idle" else None)
            return
        ranked = sorted(
            evaluation.candidates,
            key=lambda c: (
                c.pool != decision.pool,
                bool(c.obstacle),
                c.pool != options.pool,
                math.inf if c.net is None else -c.net,
            ),
        )
        self._supervisor.prefer(evaluation.device, [config.pools[candidate.pool] for candidate in ranked])

    def _record(self, card: _Card, evaluation: Evaluation, now: float) -> None:
        assert self._history
        decision, unpriced = evaluation.decision, [c for c in evaluation.candidates if c.unlisted]
        summary = decision.action, decision.pool, decision.why, [c.pool for c in unpriced]
        self._history.buffer.add_evaluation(evaluation, changed=summary != card.summary)
        if summary != card.summary or now - card.logged_at >= _ROUTINE_INTERVAL:
            card.summary, card.logged_at = summary, now
            log.info(
                "dry run decision" if evaluation.dry_run else "decision",
                device=evaluation.device,
                action=decision.action,
                pool=next((c.name for c in evaluation.candidates if c.pool == decision.pool), None),
                reason=decision.sentence,
                **({"unpriced": {c.name: c.source for c in unpriced}} if unpriced else {}),
            )


def _history_name(config: Config | None) -> object:
    return config and config.profit and (config.profit.history_file or config.rig)


def _stored_earnings(config: Config) -> dict[CardDay, Earned]:
    with contextlib.suppress(HashrigError), open_history(history_path(config)) as history:
        return history.earnings()
    return {}


def _index(pool: PoolConfig, config: Config) -> int | None:
    return config.pools.index(pool) if pool in config.pools else None
