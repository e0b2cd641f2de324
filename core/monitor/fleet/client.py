"""Asks many rigs at once over HTTP, within the process's limit on open files."""

import asyncio
import contextlib
import os
import sys
from typing import Self

import aiohttp

from hashrig.config import Endpoint
from hashrig.monitor.fleet.answer import NoStatus
from hashrig.pools.net.body import read_within
from hashrig.pools.net.resolver import Resolver
from hashrig.pools.protocol.events import PoolError
from hashrig.text import format_bytes

_LARGEST_ANSWER = 2 * 2**20
_MOST_AT_ONCE = 1000
_FILES_FOR_EACH = 3
"""A rig may need a socket for each of IPv4 and IPv6, and one for a look-up that outlasts its request."""
_FILES_KEPT_BACK = 32


def _concurrency() -> int:
    """Raise the limit on open files as far as is allowed, and return how many rigs can be asked at once."""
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


class Client:
    """Contacts only the address that it is given: it uses no proxy and follows no redirect."""

    def __init__(self, timeout: float) -> None:
        self._timeout, concurrency = timeout, _concurrency()
        self._slots, self._resolver = asyncio.Semaphore(concurrency), Resolver(concurrency)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, force_close=True, resolver=self._resolver, use_dns_cache=False
            ),
            headers={"Accept-Encoding": "identity"},
            auto_decompress=False,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()
        await self._resolver.close()

    async def get_status(self, endpoint: Endpoint, token: str | None) -> tuple[int, bytes]:
        """Return the HTTP code and the body, or raise NoStatus. The time-out starts at the rig's turn."""
        url, reply = f"http://{endpoint}/api/v1/status?brief", None
        headers = {"Authorization": f"Bearer {token}"} if token else None
        try:
            async with (
                self._slots,
                asyncio.timeout(self._timeout),
                self._session.get(url, headers=headers, allow_redirects=False) as reply,
            ):
                if (body := await read_within(reply, _LARGEST_ANSWER)) is None:
                    raise NoStatus(f"the answer is over {format_bytes(_LARGEST_ANSWER)}")
                return reply.status, body
        except TimeoutError:
            within = f"within {self._timeout:g} s"
            if reply is not None:
                raise NoStatus(f"the answer did not end {within}") from None
            slow_name = (endpoint.host, endpoint.port) in self._resolver.pending
            raise NoStatus(f"{'name not found' if slow_name else 'no answer'} {within}", "down") from None
        except PoolError as error:
            raise NoStatus(str(error), "down") from None
        except aiohttp.ClientConnectorError as error:
            raise NoStatus(
                os.strerror(error.errno).lower() if error.errno else "cannot connect", "down"
            ) from None
        except aiohttp.InvalidURL:
            raise NoStatus("this is no address; set api.address") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            if reply is None and isinstance(error, aiohttp.ClientConnectionError):
                raise NoStatus("it hung up without an answer", "down") from None
            raise NoStatus(
                "the answer is not HTTP" if reply is None else "the answer was cut short"
            ) from None
