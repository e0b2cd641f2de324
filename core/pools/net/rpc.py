"""JSON-RPC over HTTP, with the pool's TLS, proxy and login."""

import asyncio
import json
from base64 import b64encode
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import aiohttp
from aiohttp.client_proto import ResponseHandler
from yarl import URL

from hashrig.pools import Context, PoolError, Reply, Stage
from hashrig.pools.diagnosis import hang_up_hint
from hashrig.pools.net import transport
from hashrig.pools.net.body import read_within
from hashrig.pools.protocol import limits
from hashrig.tasks import in_thread_within
from hashrig.text import format_bytes

_CONNECTIONS = 16
_COOKIE_BYTES, _COOKIE_SECONDS = 4096, 2.0
_REFUSED = (401, 403)


class _Connector(aiohttp.BaseConnector):
    """Connects as every other dialect does, and only ever to the configured address.

    aiohttp has no public way to use a ready connection, so this overrides `_create_connection` and uses
    `ResponseHandler`. pyproject.toml bounds its version for that reason.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(limit=_CONNECTIONS)
        self._context = context

    async def _create_connection(self, req: object, traces: object, timeout: object) -> ResponseHandler:
        pool, loop = self._context.pool, asyncio.get_running_loop()
        # This ends before the call's own time-out, so that the error names the step that hung.
        deadline = loop.time() + 0.9 * pool.timeout
        _, protocol = await transport.connect(
            self._context, pool.address, lambda: ResponseHandler(loop), deadline
        )
        return protocol


class JsonRpc:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._session: aiohttp.ClientSession | None = None
        self._ids = count(1)
        self._open_calls = 0

    async def call(
        self,
        method: str,
        params: object,
        timeout: float | None = None,
        *,
        path: str | None = None,
        limit: int = limits.HTTP_REPLY_BYTES,
    ) -> Reply:
        """An RPC error is part of the reply. Raises PoolError where there is no reply.

        `timeout` is the pool's unless given, and `path` replaces that of the pool's address.
        """
        if self._open_calls >= limits.PENDING_SHARES:
            raise PoolError("shares", f"{limits.PENDING_SHARES} calls are waiting for an answer")
        seconds = timeout or self._context.pool.timeout
        body = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self._open_calls += 1
        try:
            async with asyncio.timeout(seconds):
                try:
                    return await self._post(json.dumps(body).encode(), path, limit)
                except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
                    # A server may close an idle connection just as it is used again.
                    return await self._post(json.dumps(body).encode(), path, limit)
        except TimeoutError:
            raise PoolError("job", f"no answer to {method} within {seconds:g} s") from None
        except aiohttp.ClientResponseError:
            raise PoolError("dialect", "the answer is not HTTP; is this a Stratum or a TLS port?") from None
        except aiohttp.ServerDisconnectedError:
            hint = hang_up_hint("dialect", self._context.pool.address)
            raise PoolError(
                "connect", f"{method} failed: the pool hung up without an answer; {hint}"
            ) from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise PoolError("connect", f"{method} failed: {self._context.clean(error)}") from None
        finally:
            self._open_calls -= 1

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def _post(self, body: bytes, path: str | None, limit: int) -> Reply:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=_Connector(self._context),
                timeout=aiohttp.ClientTimeout(),
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
            )
        address = self._context.pool.address
        url = URL(f"{'https' if address.tls else 'http'}://{address.endpoint}{path or address.path or '/'}")
        async with self._session.post(
            url, data=body, headers=await self._headers(), allow_redirects=False
        ) as answer:
            if (data := await read_within(answer, limit)) is None:
                raise PoolError("dialect", f"the answer is longer than {format_bytes(limit)}")
            headers = {name.lower(): value for name, value in answer.headers.items()}
            return replace(self._parse(answer.status, data), headers=headers)

    def _parse(self, status: int, data: bytes) -> Reply:
        try:
            message = json.loads(data)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict) or not message.keys() & {"result", "error"}:
            shown = self._context.clean(data[: limits.LINE_BYTES].decode(errors="replace").strip(), 80)
            if status in _REFUSED:
                raise _refused_login(status, shown)
            stage: Stage = "job" if status >= 500 else "dialect"
            raise PoolError(stage, f"the answer (HTTP {status}) is not JSON-RPC: {shown}")
        if status in _REFUSED:
            raise _refused_login(status, self._context.clean(Reply.of(message).reason))
        return Reply.of(message)

    async def _headers(self) -> dict[str, str]:
        headers = {
            "User-Agent": self._context.agent,
            "Content-Type": "application/json",
            "Accept-Encoding": "identity",
            "X-Mining-Extensions": "longpoll rollntime reject-reason",
        }
        if (login := await self._login()) != ":":
            token = b64encode(login.encode(errors="replace")).decode()
            self._context.secrets.update((token, login.partition(":")[2]))
            headers["Authorization"] = f"Basic {token}"
        return headers

    async def _login(self) -> str:
        """A node writes a new cookie at each start, so it is read for each call."""
        file = self._context.pool.cookie_file
        if file is None:
            return f"{self._context.user}:{self._context.password}"
        try:
            return await in_thread_within(partial(_read_cookie, file), _COOKIE_SECONDS)
        except OSError as error:
            reason = f"cannot read the cookie file {file}: {error.strerror or error}; is the node running?"
            raise PoolError("login", reason) from None


def _read_cookie(file: Path) -> str:
    with file.open("rb") as stream:
        data = stream.read(_COOKIE_BYTES)
    return data.decode(json.detect_encoding(data), "replace").strip()


def _refused_login(status: int, words: str) -> PoolError:
    return PoolError("login", f"the pool refused the login (HTTP {status})" + (f": {words}" if words else ""))
