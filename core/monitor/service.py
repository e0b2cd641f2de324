"""Runs the servers, alerts and hooks beside the supervisor, and keeps their faults from the mining."""

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from http import HTTPStatus

import structlog
from aiohttp.web import BaseRequest

from hashrig.config import Endpoint
from hashrig.mining.supervisor import Supervisor
from hashrig.monitor.alerts.rig import RigAlerts
from hashrig.monitor.hooks import Hooks
from hashrig.monitor.servers import cgminer, claymore, http, raw
from hashrig.monitor.servers.access import Refusal
from hashrig.monitor.servers.listener import Handler
from hashrig.monitor.servers.ports import Ports
from hashrig.monitor.servers.routes import Routes
from hashrig.monitor.status.cache import ReportCache
from hashrig.monitor.status.model import Status
from hashrig.monitor.status.observer import Observer
from hashrig.profit.switcher import ProfitSwitcher
from hashrig.tasks import cancel, sleep_unless

RETRY_SECONDS = 2.0
_ALERT_INTERVAL = 1.0
_FAULT_LOG_INTERVAL = 60.0
_RAW_APIS = {"cgminer": cgminer.answer, "claymore": claymore.answer}

log = structlog.get_logger()


class Monitor:
    """Enter it for as long as the supervisor runs. It keeps its history even with no `api` section."""

    def __init__(
        self, supervisor: Supervisor, switcher: ProfitSwitcher, reload: Callable[[], Awaitable[None]]
    ) -> None:
        """`reload` raises HashrigError if it fails. However a reload comes about, call `reloaded`."""
        self._supervisor = supervisor
        self._observer, self._ports = Observer(supervisor, switcher), Ports(self._handler_for)
        self._cache = ReportCache(self._observer, lambda: list(self._ports.problems.values()))
        self._routes = Routes(supervisor, self._cache, reload)
        self._alerts, self._hooks = RigAlerts(), Hooks(self._observer.clean)
        self._changed = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self._fault_logged_at = -math.inf
        supervisor.on_share(self._logging_faults()(self._observer.settle))
        supervisor.on_tick(self._logging_faults()(self._observer.sample))
        supervisor.on_tick(
            self._logging_faults()(lambda now: self._hooks.watch(now, supervisor.config.hooks))
        )

    async def __aenter__(self) -> None:
        await self._apply_ports()
        self._tasks = [asyncio.create_task(self._keep_ports()), asyncio.create_task(self._keep_alerting())]

    async def __aexit__(self, *_: object) -> None:
        await cancel(self._tasks)
        with self._logging_faults():
            await asyncio.gather(self._ports.close(), self._alerts.close(), self._hooks.close())

    def status(self) -> Status:
        """The document of /api/v1/status, made anew."""
        self._cache.clear()
        return self._cache.report().status

    def reloaded(self, error: str | None = None) -> None:
        with self._logging_faults():
            self._observer.reloaded(error)
        self._cache.clear()
        self._changed.set()

    async def _keep_alerting(self) -> None:
        while True:
            await asyncio.sleep(_ALERT_INTERVAL)
            with self._logging_faults():
                await self._alerts.review(self._supervisor.config, lambda: self._cache.report().status)

    async def _keep_ports(self) -> None:
        while True:
            await sleep_unless(self._changed, RETRY_SECONDS)
            await self._apply_ports()

    async def _apply_ports(self) -> None:
        with self._logging_faults():
            await self._ports.apply(self._supervisor.config.api)

    def _handler_for(self, kind: str, bound: Endpoint) -> Handler:
        if kind == "http":
            return partial(http.serve, partial(self._route, bound.loopback))

        def answer(request: bytes, last: bool) -> bytes:
            with self._logging_faults(but=(raw.Incomplete,)):
                return _RAW_APIS[kind](self._cache.report, request, last)
            return b""

        return partial(raw.serve, answer)

    def _route(self, loopback: bool, request: BaseRequest, body: bytes) -> http.Answer:
        with self._logging_faults(but=(Refusal,)):
            return self._routes.handle(loopback, request, body)
        raise Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "the monitor has a fault; see the rig's log")

    @contextlib.contextmanager
    def _logging_faults(self, but: tuple[type[Exception], ...] = ()) -> Iterator[None]:
        try:
            yield
        except but:
            raise
        except Exception:
            if (now := time.monotonic()) - self._fault_logged_at >= _FAULT_LOG_INTERVAL:
                self._fault_logged_at = now
                log.error("the monitor has a fault; mining goes on", exc_info=True)
