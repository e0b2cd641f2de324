"""Chooses a pool for each device by priority, and keeps connected just the pools that this takes."""

import asyncio
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Self

import structlog

from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.registry import Registry
from hashrig.config import PoolConfig
from hashrig.pools import Dialect, Job, Outcome, Share
from hashrig.pools.client import PoolClient
from hashrig.tasks import cancel

HEAD_START_SECONDS = 3.0
"""How long a pool may take to connect before the next one is tried as well."""
LINGER_SECONDS = 10.0
"""How long a pool that is no longer needed stays connected, for shares that are still being checked."""
_TICK_SECONDS = 0.2

_Order = tuple[int, ...]


class Failover:
    """Use it as an async context manager. `on_change` is called soon after any new job, state or choice.

    Raises HashrigError if a pool's dialect cannot carry its algorithm.
    """

    def __init__(
        self,
        pools: Sequence[tuple[PoolConfig, Algorithm]],
        registry: Registry,
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.clients: tuple[PoolClient, ...] = ()
        self.kept: set[int] = set()
        """The indexes of pools to keep connected, or keep trying, though no key needs them."""
        self._dialects = registry.collect("hashrig_dialects", Dialect)
        self._by_origin: dict[int, PoolClient] = {}
        """The clients, and those that have left the list but may still get shares."""
        self._on_change = on_change
        self._log = structlog.get_logger()
        self._orders: dict[Hashable, _Order] = {}
        self._chosen: dict[Hashable, int | None] = {}
        self._logged: dict[_Order, int | None] = {}
        self._needed_at: dict[int, float] = {}
        self._ticker: asyncio.Task[None] | None = None
        self._change_is_queued = False
        self.update(pools)

    async def __aenter__(self) -> Self:
        self._ticker = asyncio.create_task(self._tick())
        return self

    async def __aexit__(self, *error: object) -> None:
        ticker, self._ticker = self._ticker, None
        await cancel([ticker] if ticker else [])
        await asyncio.gather(*(client.close() for client in self._by_origin.values()))

    def update(self, pools: Sequence[tuple[PoolConfig, Algorithm]]) -> None:
        """Replace the list of pools, and forget every key, since the indexes may have moved.

        A pool with an equal config and the same algorithm object keeps its connection. One that has
        left still takes the shares that are on their way. After a HashrigError, nothing has changed.
        """
        unused, clients = list(self.clients), []
        for pool, algorithm in pools:
            kept = next((old for old in unused if old.pool == pool and old.algorithm is algorithm), None)
            if kept:
                unused.remove(kept)
            clients.append(kept or PoolClient(pool, algorithm, self._dialects, self._changed))
        self.clients = tuple(clients)
        for index, client in enumerate(clients):
            client.move_to(index)
            self._by_origin[client.origin] = client
        self._orders, self._chosen, self._logged, self.kept = {}, {}, {}, set()
        self._changed()

    def want(self, key: Hashable, pools: Sequence[int]) -> None:
        """Say which pools `key` (a device, say) may use, the most wanted first.

        It may be called again at any time: the old pool serves until a better one is ready, if it is still in
        the list. To have a pool connected before a switch, want it under a second key.
        """
        order = tuple(self.clients[index].index for index in pools)
        if self._orders.get(key) != order:
            self._orders[key] = order
            self._chosen[key] = self.current(key)
            self._changed()

    def forget(self, key: Hashable) -> None:
        self._orders.pop(key, None)
        self._chosen.pop(key, None)

    def current(self, key: Hashable) -> int | None:
        """The pool that `key` should mine on, or None if none of its pools is ready."""
        order = self._orders.get(key, ())
        ready = [index for index in order if self.clients[index].state == "ready"]
        trusted = [index for index in ready if self.clients[index].trusted]
        return next(iter(trusted or ready), None)

    def job(self, key: Hashable) -> Job | None:
        index = self.current(key)
        return None if index is None else self.clients[index].job

    def report_rates(self, rates: Sequence[float]) -> None:
        """Give each pool's current hash rate, in the order of the pools."""
        for client, rate in zip(self.clients, rates, strict=True):
            client.report_rate(rate)

    async def submit(self, share: Share) -> Outcome:
        """Send a share to the pool that its job came from, whichever is current. Never raises."""
        client = self._by_origin.get(share.job.origin)
        if client is None:
            return Outcome("dropped", "its pool is no longer configured")
        return await client.submit(share)

    def _changed(self) -> None:
        if self._ticker and not self._change_is_queued:
            self._change_is_queued = True
            asyncio.get_running_loop().call_soon(self._choose)

    async def _tick(self) -> None:
        while True:
            self._choose()
            await self._close_removed()
            await asyncio.sleep(_TICK_SECONDS)

    async def _close_removed(self) -> None:
        for client in list(self._by_origin.values()):
            if client not in self.clients and client.state == "idle" and not client.pending:
                del self._by_origin[client.origin]
                self._needed_at.pop(client.origin, None)
                await client.close()

    def _choose(self) -> None:
        if self._ticker is None:
            return
        self._connect_as_needed()
        chosen = {key: self.current(key) for key in self._orders}
        changed, self._change_is_queued = self._change_is_queued or chosen != self._chosen, False
        self._chosen = chosen
        if changed:
            self._log_choices()
            # The callback runs apart, so that an exception in it cannot stop the ticks.
            asyncio.get_running_loop().call_soon(self._on_change)

    def _connect_as_needed(self) -> None:
        now = time.monotonic()
        needed = {index for order in set(self._orders.values()) for index in self._needed(order, now)}
        needed.update(index for key in self._orders if (index := self.current(key)) is not None)
        needed |= self.kept
        for client in self._by_origin.values():
            if client.index in needed and client is self.clients[client.index]:
                self._needed_at[client.origin] = now
                client.start()
            elif not client.pending and now - self._needed_at.get(client.origin, now) > LINGER_SECONDS:
                client.stop()

    def _needed(self, order: _Order, now: float) -> Iterator[int]:
        for index in order:
            yield index
            client = self.clients[index]
            head_start = min(HEAD_START_SECONDS, client.pool.timeout)
            starting = client.state == "connecting" and now - client.since < head_start
            if client.trusted or starting or client.state == "idle":
                return

    def _log_choices(self) -> None:
        """Log each change once for all the devices that have the same pools."""
        logged: dict[_Order, int | None] = {}
        for key, order in self._orders.items():
            index, clients = self._chosen[key], [self.clients[i] for i in order]
            if order in logged:
                continue
            if index is None and not (clients and all(client.state == "down" for client in clients)):
                if order in self._logged:
                    logged[order] = self._logged[order]
                continue
            logged[order] = index
            if order in self._logged and self._logged[order] == index:
                continue
            if index is None:
                self._log.warning("every pool is down; retrying", pools=[client.name for client in clients])
            elif len(order) > 1:
                self._log.info("using pool", pool=self.clients[index].name, priority=order.index(index) + 1)
        self._logged = logged
