"""HTTP to many rigs at once, within the process's limit on open files."""

import asyncio
import contextlib
import ipaddress
import os
import socket
import sys
from typing import Self

import h11
from aiohappyeyeballs import AddrInfoType, start_connection

from hashrig.config import Endpoint
from hashrig.monitor.fleet.answer import NoStatus
from hashrig.pools.events import PoolError
from hashrig.pools.lookup import resolve
from hashrig.pools.tasks import cancel
from hashrig.text import format_bytes

LARGEST_ANSWER = 2 * 2**20
_LONGEST_HEAD = _PIECE = 16384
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


class Client:
    """Speaks to the given address and no other: it knows nothing of proxies, redirects or compression.

    It is built on h11 because aiohttp takes longer to start, and for each request.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout, room = timeout, _room()
        self._slots, self._look_up_slots = asyncio.Semaphore(room), asyncio.Semaphore(room)
        self._look_ups: dict[Endpoint, asyncio.Task[list[AddrInfoType] | str]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await cancel(list(self._look_ups.values()))

    async def get_status(self, endpoint: Endpoint, token: str | None) -> tuple[int, bytes]:
        """The HTTP code and the body. A rig's time starts when its turn comes. Raises NoStatus."""
        exchange = _Exchange(endpoint, token)
        try:
            async with self._slots, asyncio.timeout(self._timeout):
                with await self._connect(endpoint) as connection:
                    return await exchange.run(connection)
        except TimeoutError:
            within = f"within {self._timeout:g} s"
            if exchange.begun:
                raise NoStatus(f"the answer did not end {within}") from None
            slow_name = endpoint in self._look_ups
            raise NoStatus(f"{'name not found' if slow_name else 'no answer'} {within}", "down") from None

    async def _connect(self, endpoint: Endpoint) -> socket.socket:
        addresses = await self._addresses(endpoint)
        try:
            return await start_connection(addresses, happy_eyeballs_delay=0.25 if addresses[1:] else None)
        except ConnectionRefusedError:
            raise NoStatus("connection refused", "down") from None
        except OSError as error:
            raise NoStatus(
                os.strerror(error.errno).lower() if error.errno else "cannot connect", "down"
            ) from None

    async def _addresses(self, endpoint: Endpoint) -> list[AddrInfoType]:
        """A look-up that outlasts its request goes on, and the next round waits for the same one."""
        with contextlib.suppress(ValueError):
            family = socket.AF_INET if ipaddress.ip_address(endpoint.host).version == 4 else socket.AF_INET6
            return [(family, socket.SOCK_STREAM, 0, "", (endpoint.host, endpoint.port))]
        if endpoint not in self._look_ups:
            self._look_ups[endpoint] = asyncio.create_task(self._look_up(endpoint))
        found = await asyncio.shield(self._look_ups[endpoint])
        del self._look_ups[endpoint]
        if isinstance(found, str):
            raise NoStatus(found, "down")
        return found

    async def _look_up(self, endpoint: Endpoint) -> list[AddrInfoType] | str:
        """A string is the reason for a failure. Each name has a thread, so slow ones hold up no other."""
        async with self._look_up_slots:
            deadline = asyncio.get_running_loop().time() + _LONGEST_LOOK_UP
            try:
                return await resolve(endpoint.host, endpoint.port, deadline)
            except PoolError as error:
                return str(error)


class _Exchange:
    """One request, and its answer."""

    def __init__(self, endpoint: Endpoint, token: str | None) -> None:
        self._headers = [("Host", str(endpoint)), ("Accept-Encoding", "identity"), ("Connection", "close")]
        if token:
            self._headers.append(("Authorization", f"Bearer {token}"))
        self._http = h11.Connection(h11.CLIENT, max_incomplete_event_size=_LONGEST_HEAD)
        self._received = 0

    @property
    def begun(self) -> bool:
        return self._received > 0

    async def run(self, connection: socket.socket) -> tuple[int, bytes]:
        code, body = 0, bytearray()
        try:
            request = h11.Request(method="GET", target="/api/v1/status?brief", headers=self._headers)
            await asyncio.get_running_loop().sock_sendall(connection, self._http.send(request))
            while not isinstance(event := self._http.next_event(), h11.EndOfMessage):
                if isinstance(event, h11.Response):
                    code = event.status_code
                elif isinstance(event, h11.Data):
                    body += event.data
                elif event is h11.NEED_DATA:
                    await self._receive(connection)
                elif not isinstance(event, h11.InformationalResponse):
                    raise ConnectionError
        except (OSError, h11.ProtocolError):
            if not self.begun:
                raise NoStatus("it hung up without an answer", "down") from None
            raise NoStatus("the answer was cut short" if code else "the answer is not HTTP") from None
        return code, bytes(body)

    async def _receive(self, connection: socket.socket) -> None:
        if self.begun:
            await asyncio.sleep(0)  # A rig that always has more to read must not keep the loop to itself.
        piece = await asyncio.get_running_loop().sock_recv(connection, _PIECE)
        self._received += len(piece)
        if self._received > LARGEST_ANSWER:
            raise NoStatus(f"the answer is over {format_bytes(LARGEST_ANSWER)}")
        self._http.receive_data(piece)
