"""Opens and closes ports to match the config."""

import asyncio
import errno
import ipaddress
import os
import socket
from collections.abc import Callable
from dataclasses import dataclass

import structlog

from hashrig.config import ApiConfig, Endpoint
from hashrig.errors import HashrigError
from hashrig.monitor.servers.listener import Budget, Handler, Listener
from hashrig.pools.net.lookup import resolve
from hashrig.tasks import cancel

KEYS = {"http": "listen", "cgminer": "cgminer", "claymore": "claymore"}
"""The key of `api` for each kind of port."""
LOOP_SHARES = {"http": 0.08, "cgminer": 0.01, "claymore": 0.01}
"""Each port has its own share of the event loop's time, so a flood of one cannot hold up another."""
_BACKLOG = 1024
_LOOKUP_SECONDS = 2.0

log = structlog.get_logger()


@dataclass(frozen=True)
class _OpenPort:
    endpoint: Endpoint
    """As the config gave it, perhaps with a name or with port 0."""
    bound: Endpoint
    server: socket.socket
    serving: asyncio.Task[None]


class Ports:
    def __init__(self, handler_for: Callable[[str, Endpoint], Handler]) -> None:
        self.problems: dict[str, str] = {}
        """Why a port is not open, by its kind."""
        self._handler_for = handler_for
        self._listeners = {kind: Listener(Budget(share)) for kind, share in LOOP_SHARES.items()}
        self._open: dict[str, _OpenPort] = {}

    async def apply(self, api: ApiConfig | None) -> None:
        """The old HTTP port stays until the new one is open, so that a mistake can be seen and undone there.

        The others close first: they have no token, and the config may have swapped the ports.
        """
        wanted = {kind: endpoint for kind, key in KEYS.items() if (endpoint := getattr(api, key, None))}
        for kind, port in list(self._open.items()):
            moved = port.endpoint != wanted.get(kind)
            if port.serving.done() or (moved and not (kind == "http" and api)):
                await self._close_port(kind)
        for kind in KEYS:
            if kind in wanted and (kind not in self._open or self._open[kind].endpoint != wanted[kind]):
                await self._move(kind, wanted[kind])
            else:
                self.problems.pop(kind, None)

    async def close(self) -> None:
        await self.apply(None)
        for listener in self._listeners.values():
            await listener.close()

    async def _move(self, kind: str, endpoint: Endpoint) -> None:
        try:
            server = await self._listen_in_place_of(kind, endpoint)
        except (OSError, HashrigError) as error:
            text = f"api.{KEYS[kind]}: cannot listen on {endpoint}: {_cause(error)}"
            text += f"; {self._open[kind].bound} stays open meanwhile" if kind in self._open else ""
            if self.problems.get(kind) != text:
                log.error("the API cannot listen; mining goes on, and the port is tried again", problem=text)
            self.problems[kind] = text
            return
        try:
            await self._close_port(kind)
        finally:
            bound = self._serve(kind, endpoint, server)
        self.problems.pop(kind, None)
        page = {"dashboard": f"http://{bound}/"} if kind == "http" and not bound.wildcard else {}
        log.info("api listening", kind=kind, address=str(bound), **page)
        if kind != "http" and not bound.loopback:
            log.warning("this API has no token, so whoever can reach it can read it", address=str(bound))

    async def _listen_in_place_of(self, kind: str, endpoint: Endpoint) -> socket.socket:
        """Where only the host changes, the old port may itself be in the way."""
        try:
            return await _listen(endpoint)
        except OSError as error:
            old = self._open.get(kind)
            if error.errno != errno.EADDRINUSE or old is None or old.bound.port != endpoint.port:
                raise
        await self._close_port(kind)
        try:
            return await _listen(endpoint)
        except (OSError, HashrigError):
            self._serve(kind, old.endpoint, await _listen(old.bound))
            raise

    def _serve(self, kind: str, endpoint: Endpoint, server: socket.socket) -> Endpoint:
        bound = Endpoint(*server.getsockname()[:2])
        serving = asyncio.create_task(self._listeners[kind].serve(server, self._handler_for(kind, bound)))
        self._open[kind] = _OpenPort(endpoint, bound, server, serving)
        return bound

    async def _close_port(self, kind: str) -> None:
        if port := self._open.pop(kind, None):
            with port.server:
                await cancel([port.serving])


async def _listen(endpoint: Endpoint) -> socket.socket:
    host = "127.0.0.1" if endpoint.host == "localhost" else endpoint.host
    try:
        family = socket.AF_INET6 if ipaddress.ip_address(host).version == 6 else socket.AF_INET
    except ValueError:
        found = await resolve(host, endpoint.port, asyncio.get_running_loop().time() + _LOOKUP_SECONDS)
        first = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        family, host = socket.AddressFamily(first[0]), str(first[4][0])
    both = host == "::" and socket.has_dualstack_ipv6()
    server = socket.create_server((host, endpoint.port), family=family, backlog=_BACKLOG, dualstack_ipv6=both)
    server.setblocking(False)
    return server


def _cause(error: OSError | HashrigError) -> str:
    number = error.errno if isinstance(error, OSError) else None
    known = {
        errno.EADDRINUSE: "the port is in use; stop the program that has it, or choose another",
        errno.EADDRNOTAVAIL: "this machine does not have that address",
        errno.EACCES: "permission is denied; choose a port above 1023",
    }
    return known.get(number) or os.strerror(number) if number else str(error)
