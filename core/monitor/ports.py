"""Keeps open just the ports that the config names. One that cannot be had is tried again and again."""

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
from hashrig.monitor.porter import Answer, Budget, Porter
from hashrig.pools.lookup import resolve
from hashrig.pools.tasks import cancel

KEYS = {"http": "listen", "cgminer": "cgminer", "claymore": "claymore"}
"""The key of `api` for each kind of port."""
LOOP_SHARES = {"http": 0.08, "cgminer": 0.01, "claymore": 0.01}
"""Each has its own, so that a flood of a port that takes no token cannot hold up a scrape."""
_BACKLOG = 1024
_LOOKUP_SECONDS = 2.0

log = structlog.get_logger()


@dataclass(frozen=True)
class _Open:
    endpoint: Endpoint
    listener: socket.socket
    serving: asyncio.Task[None]


class Ports:
    def __init__(self, answer_for: Callable[[str, Endpoint], Answer]) -> None:
        self.problems: dict[str, str] = {}
        """By kind, why a port is not open."""
        self._answer_for = answer_for
        self._porters = {kind: Porter(Budget(share)) for kind, share in LOOP_SHARES.items()}
        self._open: dict[str, _Open] = {}

    async def match(self, api: ApiConfig | None) -> None:
        """All that must close do so first, since ports may have been swapped."""
        wanted = {kind: endpoint for kind, key in KEYS.items() if (endpoint := getattr(api, key, None))}
        for kind, port in list(self._open.items()):
            if port.endpoint != wanted.get(kind) or port.serving.done():
                try:
                    await cancel([port.serving])
                finally:
                    self._open.pop(kind).listener.close()
        self.problems = {kind: text for kind, text in self.problems.items() if kind in wanted}
        for kind, endpoint in wanted.items():
            if kind not in self._open:
                await self._try(kind, endpoint)

    async def close(self) -> None:
        await self.match(None)
        for porter in self._porters.values():
            await porter.close()

    async def _try(self, kind: str, endpoint: Endpoint) -> None:
        try:
            listener = await _listen(endpoint)
        except (OSError, HashrigError) as error:
            text = f"api.{KEYS[kind]}: cannot listen on {endpoint}: {_cause(error)}"
            if self.problems.get(kind) != text:
                log.error("the API cannot listen; mining goes on, and the port is tried again", problem=text)
            self.problems[kind] = text
            return
        self.problems.pop(kind, None)
        bound = Endpoint(*listener.getsockname()[:2])
        serving = asyncio.create_task(self._porters[kind].serve(listener, self._answer_for(kind, bound)))
        self._open[kind] = _Open(endpoint, listener, serving)
        page = {"dashboard": f"http://{bound}/"} if kind == "http" and not bound.wildcard else {}
        log.info("api listening", kind=kind, address=str(bound), **page)
        if kind != "http" and not bound.loopback:
            log.warning("this API has no token, so whoever can reach it can read it", address=str(bound))


async def _listen(endpoint: Endpoint) -> socket.socket:
    host = "127.0.0.1" if endpoint.host == "localhost" else endpoint.host
    try:
        family = socket.AF_INET6 if ipaddress.ip_address(host).version == 6 else socket.AF_INET
    except ValueError:
        found = await resolve(host, endpoint.port, asyncio.get_running_loop().time() + _LOOKUP_SECONDS)
        first = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        family, host = socket.AddressFamily(first[0]), str(first[4][0])
    both = host == "::" and socket.has_dualstack_ipv6()
    listener = socket.create_server(
        (host, endpoint.port), family=family, backlog=_BACKLOG, dualstack_ipv6=both
    )
    listener.setblocking(False)
    return listener


def _cause(error: OSError | HashrigError) -> str:
    number = error.errno if isinstance(error, OSError) else None
    known = {
        errno.EADDRINUSE: "the port is in use; stop the program that has it, or choose another",
        errno.EADDRNOTAVAIL: "this machine does not have that address",
        errno.EACCES: "permission is denied; choose a port above 1023",
    }
    return known.get(number) or os.strerror(number) if number else str(error)
