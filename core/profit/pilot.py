"""Steers a running supervisor by profit."""

import asyncio
import contextlib
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import structlog

from hashrig.algorithm.work import expected_hashes
from hashrig.config import Config, PoolConfig
from hashrig.config.profit import ProfitConfig
from hashrig.errors import HashrigError
from hashrig.mining.assignment import Order
from hashrig.mining.messages import installed_plugins
from hashrig.mining.snapshot import DeviceStatus, Standing
from hashrig.mining.supervisor import Supervisor
from hashrig.pools.job import Outcome
from hashrig.pools.tasks import cancel, sleep_unless
from hashrig.profit.appraisal import Verdict, accepted_share, appraise
from hashrig.profit.decision import Position, decide
from hashrig.profit.feed import Quote
from hashrig.profit.gauge import Gauge
from hashrig.profit.history import history_path, open_history, price_rows, verdict_row
from hashrig.profit.market import Market
from hashrig.profit.polling import Poller, pollers
from hashrig.profit.rates import Rates
from hashrig.profit.recorder import Recorder
from hashrig.text import format_rate, printable

LATEST_INTERVAL = 2.0
_TICK = 0.5
_ROUTINE_INTERVAL = 300.0
_POLLS_RECALLED = 15

log = structlog.get_logger()


@dataclass
class _Seat:
    """What is kept about one card."""

    rates: Rates
    gauge: Gauge
    gist: object = None
    logged_at: float = -math.inf
    shown_at: float = -math.inf


class Pilot:
    """`run()` lasts until it is cancelled. It follows reloads, and rests without a `profit` section."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._positions: dict[str, Position] = {}
        self._seats: dict[str, _Seat] = {}
        self._news = asyncio.Event()
        self._recorder: Recorder | None = None
        self._feeds: dict[object, asyncio.Task[None]] = {}
        self._market: Market | None = None
        self._verdicts: dict[str, Verdict] = {}
        supervisor.on_share(self._record_share)

    @property
    def verdicts(self) -> Mapping[str, Verdict]:
        """The latest for each card. There are none for a moment after a reload."""
        return self._verdicts if self._market and self._market.config is self._supervisor.config else {}

    @property
    def feed_problems(self) -> Mapping[str, str]:
        return self._market.problems if self._market else {}

    async def run(self) -> None:
        config = None
        try:
            while True:
                if config is not self._supervisor.config:
                    old, config = config, self._supervisor.config
                    await self._configure(config, old)
                    continue
                if self._market:
                    self._review(self._market)
                await sleep_unless(self._news, _TICK)
        finally:
            await cancel(self._feeds.values())
            if self._recorder:
                self._recorder.close()

    async def _configure(self, config: Config, old: Config | None) -> None:
        profit, self._seats, self._verdicts = config.profit, {}, {}
        if self._recorder:
            await asyncio.to_thread(self._recorder.close)
        self._recorder = Recorder(history_path(config), profit.history_days) if profit else None
        self._market = await asyncio.to_thread(recalled_market, config, profit) if profit else None
        for device, position in self._positions.items():
            if old and position.pool is not None:
                self._positions[device] = replace(position, pool=_index(old.pools[position.pool], config))
        if not profit or profit.dry_run:
            for device in self._supervisor.standings():
                self._supervisor.prefer(device, None)
        if not (profit and old and old.profit and old.profit.dry_run == profit.dry_run):
            self._positions = {}
        # A feed that has not changed keeps its pace and its back-off.
        wanted = {(p.name, p.source): p for p in pollers(profit, installed_plugins())} if profit else {}
        await cancel([self._feeds.pop(key) for key in list(self._feeds) if key not in wanted])
        for key, poller in wanted.items():
            if key not in self._feeds:
                polling = poller.run(partial(self._heard, poller), partial(self._failed, poller))
                self._feeds[key] = asyncio.create_task(polling)

    def _heard(self, poller: Poller, quotes: list[Quote]) -> None:
        if self._market and self._recorder:
            now = time.time()
            self._recorder.add(price_rows((now, poller.name, self._market.observe(poller.name, quotes, now))))
            self._news.set()

    def _failed(self, poller: Poller, problem: str) -> None:
        if self._market:
            self._market.problems[poller.name] = problem

    def _record_share(self, device: str, order: Order, outcome: Outcome) -> None:
        if self._recorder:
            result = outcome.kind, printable(outcome.reason), float(expected_hashes(order.job.target))
            self._recorder.add([("shares", (time.time(), device, order.pool_name, order.algorithm, *result))])

    def _review(self, market: Market) -> None:
        snapshot, standings = self._supervisor.snapshot(), self._supervisor.standings()
        accepted = {index: accepted_share(pool.shares) for index, pool in enumerate(snapshot.pools)}
        for status in snapshot.devices:
            standing, now = standings[status.id], time.time()
            seat = self._seat(market, status, standing)
            candidates = appraise(market, seat.rates, standing.obstacles, accepted, now)
            for candidate in candidates:
                if market.profit.dry_run and candidate.rate is None and not candidate.obstacle:
                    candidate.obstacle = "no rate is stored, and a dry run does not mine it to find out"
            position, clock = self._positions.get(status.id, Position()), time.monotonic()
            decision = decide(candidates, position, clock, market.profit)
            self._positions[status.id] = position.after(decision, clock)
            verdict = Verdict(now, status.id, decision, candidates, market.profit.dry_run, market.money(now))
            self._verdicts[status.id] = verdict
            self._announce(seat, verdict, clock)
            if not verdict.dry_run:
                self._act(market.config, verdict, standing)

    def _seat(self, market: Market, status: DeviceStatus, standing: Standing) -> _Seat:
        if status.id not in self._seats:
            rates = Rates(market.config, standing.device, standing.settings)
            self._seats[status.id] = _Seat(rates, Gauge(rates, market.profit.benchmark_time))
        seat = self._seats[status.id]
        was_known = status.algorithm and seat.rates.get(status.algorithm)
        if algorithm := seat.gauge.read(status, standing):
            asyncio.get_running_loop().run_in_executor(None, seat.rates.save, algorithm)
            if not was_known and (known := seat.rates.get(algorithm)):
                rate = format_rate(known.rate)
                log.info("rate measured", device=status.id, algorithm=algorithm, rate=rate, watts=known.watts)
        return seat

    def _act(self, config: Config, verdict: Verdict, standing: Standing) -> None:
        """The pool that is being mined comes second, so that it serves until the chosen one is ready."""
        decision = verdict.decision
        if decision.action in ("idle", "wait"):
            self._supervisor.prefer(verdict.device, [] if decision.action == "idle" else None)
            return
        ranked = sorted(
            verdict.candidates,
            key=lambda c: (
                c.pool != decision.pool,
                bool(c.obstacle),
                c.pool != standing.pool,
                math.inf if c.net is None else -c.net,
            ),
        )
        self._supervisor.prefer(verdict.device, [config.pools[candidate.pool] for candidate in ranked])

    def _announce(self, seat: _Seat, verdict: Verdict, clock: float) -> None:
        assert self._recorder
        decision, unpriced = verdict.decision, [c for c in verdict.candidates if c.unlisted]
        gist = decision.action, decision.pool, decision.why, [c.pool for c in unpriced]
        news = gist != seat.gist
        if news or clock - seat.logged_at >= _ROUTINE_INTERVAL:
            seat.gist, seat.logged_at = gist, clock
            self._recorder.add([verdict_row("decisions", verdict)])
            log.info(
                "dry run decision" if verdict.dry_run else "decision",
                device=verdict.device,
                action=decision.action,
                pool=next((c.name for c in verdict.candidates if c.pool == decision.pool), None),
                reason=decision.sentence,
                **({"unpriced": {c.name: c.source for c in unpriced}} if unpriced else {}),
            )
        if news or clock - seat.shown_at >= LATEST_INTERVAL:
            seat.shown_at = clock
            self._recorder.add([verdict_row("latest", verdict)])


def _index(pool: PoolConfig, config: Config) -> int | None:
    return config.pools.index(pool) if pool in config.pools else None


def recalled_market(config: Config, profit: ProfitConfig) -> Market:
    """With the last polls of the history, so that a restart does not mistake a spike for the price."""
    market, now = Market(config, profit, installed_plugins()), time.time()
    sources = [*profit.feeds, *filter(None, [profit.btc_price])]
    span = max(max(source.max_age, source.interval * _POLLS_RECALLED) for source in sources)
    with contextlib.suppress(HashrigError), open_history(history_path(config)) as history:
        for moment, feed, quotes in history.polls(now - span):
            market.observe(feed, quotes, moment)
    return market
