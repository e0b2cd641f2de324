"""The monitor as a whole. No fault in it reaches the mining."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from http import HTTPStatus

import structlog

from hashrig.config import Endpoint
from hashrig.mining.assignment import Order
from hashrig.mining.supervisor import Supervisor
from hashrig.monitor import cgminer, claymore, wire
from hashrig.monitor.access import Refusal
from hashrig.monitor.observer import Observer
from hashrig.monitor.porter import Answer
from hashrig.monitor.ports import Ports
from hashrig.monitor.views import Views
from hashrig.monitor.web import Web
from hashrig.pools.job import Outcome
from hashrig.pools.tasks import cancel, sleep_unless
from hashrig.profit.pilot import Pilot

RETRY_SECONDS = 2.0
_SAMPLE_INTERVAL = 0.5
_FAULT_LOG_INTERVAL = 60.0

log = structlog.get_logger()


class Monitor:
    """`async with` it while the supervisor runs. It keeps its books even while there is no `api` section."""

    def __init__(self, supervisor: Supervisor, pilot: Pilot, reload: Callable[[], None]) -> None:
        """`reload` raises HashrigError if it fails. However a reload comes about, call `reloaded`."""
        self._supervisor = supervisor
        self._observer, self._ports = Observer(supervisor, pilot), Ports(self._answer_for)
        self._views = Views(self._observer, lambda: list(self._ports.problems.values()))
        self._web = Web(supervisor, self._views, reload)
        self._news = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self._fault_logged_at = -math.inf
        supervisor.on_share(self._settle)

    async def __aenter__(self) -> None:
        await self._match_ports()
        self._tasks = [asyncio.create_task(self._sample()), asyncio.create_task(self._keep_ports())]

    async def __aexit__(self, *_: object) -> None:
        await cancel(self._tasks)
        with self._contained():
            await self._ports.close()

    def reloaded(self, error: str | None = None) -> None:
        with self._contained():
            self._observer.reloaded(error)
        self._views.forget()
        self._news.set()

    def _settle(self, device: str, order: Order, outcome: Outcome) -> None:
        with self._contained():
            self._observer.settle(device, order, outcome)

    async def _sample(self) -> None:
        while True:
            await asyncio.sleep(_SAMPLE_INTERVAL)
            with self._contained():
                self._observer.sample()

    async def _keep_ports(self) -> None:
        while True:
            await sleep_unless(self._news, RETRY_SECONDS)
            await self._match_ports()

    async def _match_ports(self) -> None:
        with self._contained():
            await self._ports.match(self._supervisor.config.api)

    def _answer_for(self, kind: str, bound: Endpoint) -> Answer:
        if kind == "http":
            answer = partial(wire.answer, partial(self._handle, bound.loopback))
        else:
            answer = partial(
                {"cgminer": cgminer.answer, "claymore": claymore.answer}[kind], self._views.report
            )

        def contained(request: bytes, last: bool) -> bytes | None:
            with self._contained():
                return answer(request, last)
            return b""

        return contained

    def _handle(self, loopback: bool, request: wire.Request) -> wire.Reply:
        with self._contained(but=(Refusal,)):
            return self._web.handle(loopback, request)
        raise Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "the monitor has a fault; see the rig's log")

    @contextlib.contextmanager
    def _contained(self, but: tuple[type[Exception], ...] = ()) -> Iterator[None]:
        try:
            yield
        except but:
            raise
        except Exception:
            if (now := time.monotonic()) - self._fault_logged_at >= _FAULT_LOG_INTERVAL:
                self._fault_logged_at = now
                log.error("the monitor has a fault; mining goes on", exc_info=True)
