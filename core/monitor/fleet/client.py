"""HTTP to many rigs at once, within the process's limit on open files."""

import asyncio
import contextlib
import os
import socket
import sys
from typing import Self

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from hashrig.config import Endpoint
from hashrig.monitor.fleet.answer import NoStatus
from hashrig.pools.events import PoolError
from hashrig.pools.lookup import resolve
from hashrig.text import format_bytes

LARGEST_ANSWER = 2 * 2**20
_MOST_AT_ONCE = 1000
_FILES_FOR_EACH = 3
"""A socket for each of IPv4 and IPv6, and one for a look-up that outlasts its request."""
_FILES_KEPT_BACK = 32
_LONGEST_LOOK_UP = 120.0


def _room() -> int:
    """How many rigs can be asked at once, after raising the limit on open files as far as is allowed."""
    if sys.platform == "win32":
        return _MOST_AT_ONCE
    import resource

    wanted = _MOST_AT_ONCE * _FILES_FOR_EACH + _FILES_KEPT_BACK
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (wanted if limit == resource.RLIM_INFINITY else min(limit, wanted) for limit in limits)
    if soft < hard:
        with contextlib.suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, limits[1]))
            soft = hard
    return max(1, (soft - _FILES_KEPT_BACK) // _FILES_FOR_EACH)


class _Resolver(AbstractResolver):
    """A thread for each name, so that slow names hold up neither the others nor the exit."""

    def __init__(self, at_once: int) -> None:
        self._slots = asyncio.Semaphore(at_once)
        self.pending: set[Endpoint] = set()

    async def resolve(self, host: str, port: int = 0, family: int = 0) -> list[ResolveResult]:
        self.pending.add(endpoint := Endpoint(host, port))
        try:
            async with self._slots:
                found = await resolve(host, port, asyncio.get_running_loop().time() + _LONGEST_LOOK_UP)
        except PoolError as error:
            raise OSError(str(error)) from None
        finally:
            self.pending.discard(endpoint)
        numeric = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=address[0], port=port, family=kind, proto=proto, flags=numeric)
            for kind, _, proto, _, address in found
        ]

    async def close(self) -> None:
        pass


class Client:
    """Uses no proxy, follows no redirect, keeps no cookie and unpacks nothing."""

    def __init__(self, timeout: float) -> None:
        self._timeout, room = timeout, _room()
        self._slots, self._resolver = asyncio.Semaphore(room), _Resolver(room)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, force_close=True, resolver=self._resolver),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Accept-Encoding": "identity"},
            auto_decompress=False,
            trust_env=False,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def get_status(self, endpoint: Endpoint, token: str | None) -> tuple[int, bytes]:
        """The HTTP code and the body. A rig's time starts when its turn comes. Raises NoStatus."""
        url, headers = (
            f"http://{endpoint}/api/v1/status?brief",
            {"Authorization": f"Bearer {token}"} if token else {},
        )
        response = None
        try:
            async with (
                self._slots,
                asyncio.timeout(self._timeout),
                self._session.get(url, headers=headers, allow_redirects=False) as response,
            ):
                return response.status, await _body(response)
        except TimeoutError:
            within = f"within {self._timeout:g} s"
            if response is not None:
                raise NoStatus(f"the answer did not end {within}") from None
            slow_name = endpoint in self._resolver.pending
            raise NoStatus(f"{'name not found' if slow_name else 'no answer'} {within}", "down") from None
        except aiohttp.ClientPayloadError:
            raise NoStatus("the answer was cut short") from None
        except aiohttp.ClientConnectorError as error:
            raise NoStatus(_cause(error.os_error), "down") from None
        except (aiohttp.ClientConnectionError, OSError):
            raise NoStatus("it hung up without an answer", "down") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, ValueError):
            raise NoStatus("the answer is not HTTP") from None


async def _body(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async for piece in response.content.iter_any():
        body += piece
        if len(body) > LARGEST_ANSWER:
            raise NoStatus(f"the answer is over {format_bytes(LARGEST_ANSWER)}")
    return bytes(body)


def _cause(error: OSError) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "connection refused"
    return os.strerror(error.errno).lower() if error.errno else str(error)
