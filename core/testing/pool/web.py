"""Listens for the dialects that are JSON-RPC over HTTP."""

import asyncio
import base64
from contextvars import ContextVar
from ssl import SSLContext
from typing import TYPE_CHECKING

from aiohttp import web

from hashrig.testing.pool import fields
from hashrig.testing.pool.fields import Message
from hashrig.testing.pool.records import Refusal
from hashrig.testing.pool.session import PoolSession

if TYPE_CHECKING:
    from hashrig.testing.pool.server import LocalPool

_MAX_LOGINS = 1024
_replies: ContextVar[list[Message]] = ContextVar("replies")


class WebListener:
    """HTTP has no sessions, so each login is one miner."""

    schemes = ("http", "https")

    def __init__(self, pool: "LocalPool", dialect: type[PoolSession]) -> None:
        self._pool, self._dialect = pool, dialect
        self._miners: dict[str, PoolSession] = {}
        self._changed = asyncio.Event()

    async def start(self, host: str, port: int, tls: SSLContext | None) -> int:
        app = web.Application(client_max_size=self._dialect.max_line_bytes)
        app.router.add_route("*", "/{path:.*}", self._answer)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, host, port, ssl_context=tls).start()
        return int(self._runner.addresses[0][1])

    async def close(self) -> None:
        self.drop_connections()
        await self._runner.cleanup()

    def drop_connections(self) -> None:
        for connection in self._runner.server.connections if self._runner.server else ():
            connection.force_close()

    def work_changed(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _miner(self, request: web.Request) -> PoolSession:
        try:
            login = base64.b64decode(request.headers.get("Authorization", "").partition(" ")[2]).decode()
        except ValueError:
            raise web.HTTPUnauthorized(text="") from None
        user, _, password = login.partition(":")
        if not self._pool.admits(user, password):
            raise web.HTTPUnauthorized(text="")
        if user not in self._miners:
            if len(self._miners) >= _MAX_LOGINS:
                self._pool.miners.discard(self._miners.pop(next(iter(self._miners))))
            miner = self._miners[user] = self._dialect(self._pool, lambda reply: _replies.get().append(reply))
            miner.log_in(user, password)
            self._pool.miners.add(miner)
        return self._miners[user]

    async def _answer(self, request: web.Request) -> web.Response:
        self._pool.connections += 1
        faults = self._pool.faults
        if faults.refuse_connections:
            raise web.HTTPServiceUnavailable
        miner = self._miner(request)
        try:
            call = fields.request(await request.read() or b'{"method": "getwork"}')
        except Refusal as refusal:
            raise web.HTTPBadRequest(text=str(refusal)) from None
        if request.path == miner.http_headers.get("X-Long-Polling"):
            await self._changed.wait()
        replies: list[Message] = []
        _replies.set(replies)
        if not faults.silent:
            await miner.handle(call)
        if not replies:
            await asyncio.Event().wait()  # Until the miner gives up.
        headers = dict(miner.http_headers)
        if reason := replies[0].pop("reject-reason", None):
            headers["X-Reject-Reason"] = reason
        return web.json_response(replies[0], headers=headers)
