"""Name look-ups for aiohttp. Its own use the event loop's few threads, and the exit waits for those."""

import asyncio
import socket

from aiohttp.abc import AbstractResolver, ResolveResult

from hashrig.pools.net.lookup import resolve
from hashrig.tasks import cancel

_LONGEST_LOOK_UP = 120.0


class Resolver(AbstractResolver):
    """Gives each name a thread, so that a slow one holds up no other. A failure raises PoolError.

    A look-up that outlasts its request goes on, and the next request for that name uses its result.
    """

    def __init__(self, concurrency: int = 1) -> None:
        self.pending: dict[tuple[str, int], asyncio.Task[list[ResolveResult]]] = {}
        self._slots = asyncio.Semaphore(concurrency)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        if (host, port) not in self.pending:
            self.pending[host, port] = asyncio.create_task(self._look_up(host, port))
        await asyncio.wait([look_up := self.pending[host, port]])
        self.pending.pop((host, port), None)
        return look_up.result()

    async def close(self) -> None:
        await cancel(self.pending.values())

    async def _look_up(self, host: str, port: int) -> list[ResolveResult]:
        async with self._slots:
            found = await resolve(host, port, asyncio.get_running_loop().time() + _LONGEST_LOOK_UP)
        return [
            ResolveResult(hostname=host, host=address[0], port=port, family=family, proto=proto, flags=0)
            for family, _, proto, _, address in found
        ]
