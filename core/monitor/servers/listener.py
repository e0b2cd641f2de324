"""Accepts the connections of one port, within limits that keep any client from slowing the mining.

The servers run on the supervisor's event loop. Each port has a budget of that loop's time. While it is used
up no connection is accepted: the clients wait in the kernel's queue, where they cost nothing.
"""

import asyncio
import contextlib
import socket
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import partial

from hashrig.tasks import cancel

MOST_CONNECTIONS = 64
"""A further connection replaces the oldest one of the address that has the most."""
LONGEST_REQUEST = 16384
REQUEST_SECONDS = 5.0
REPLY_SECONDS = 10.0
BURST_SECONDS = 0.25
_CONNECTION_COST, _WAKE_COST, _REFUSAL_COST = 600e-6, 120e-6, 120e-6
"""These estimate, in seconds, the work that the event loop does outside of `Budget.timing`."""
_FIRST_PAUSE, _LONGEST_PAUSE = 0.002, 0.5
_LINGER_SECONDS, _LINGER_READS = 1.0, 4
_SHORTEST_WAIT = 0.05
"""To wake for each connection of a flood would cost as much as to answer it."""
_WAIT_AFTER_ERROR = 0.2
_RECENT_PEERS = 128


class Budget:
    """A token bucket of processor time, which refills at `share` of a second each second."""

    def __init__(self, share: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._share, self._clock = share, clock
        self._full_at = clock()

    def spend(self, seconds: float) -> None:
        self._full_at = max(self._full_at, self._clock()) + seconds / self._share

    @property
    def delay(self) -> float:
        """The seconds until more may be spent."""
        return max(self._full_at - BURST_SECONDS / self._share - self._clock(), 0.0)

    @property
    def half_spent(self) -> bool:
        return (self._full_at - self._clock()) * self._share > BURST_SECONDS / 2

    @contextlib.contextmanager
    def timing(self) -> Iterator[None]:
        began = time.thread_time()
        try:
            yield
        finally:
            self.spend(time.thread_time() - began + _WAKE_COST)


class Connection:
    """One client, which may send one request."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, budget: Budget) -> None:
        self.transport, self.budget, self.received = writer.transport, budget, 0
        self._reader, self._writer = reader, writer

    async def pieces(self) -> AsyncIterator[bytes]:
        """Yield what arrives, until the client stops sending or reaches the limit of size or time.

        The pauses between reads grow, so that a request that comes byte by byte is read fewer than 20 times.
        """
        deadline, pause = asyncio.get_running_loop().time() + REQUEST_SECONDS, _FIRST_PAUSE
        while self.received < LONGEST_REQUEST and not self.transport.is_closing():
            try:
                async with asyncio.timeout_at(deadline):
                    await asyncio.sleep(pause if self.received else 0)
                    piece = await self._reader.read(LONGEST_REQUEST - self.received)
            except TimeoutError:
                return
            if not piece:
                return
            self.received, pause = self.received + len(piece), min(2 * pause, _LONGEST_PAUSE)
            yield piece

    async def reply(self, data: bytes) -> None:
        self._writer.write(data)
        self._writer.write_eof()
        # To close with bytes unread would reset the connection, and the client could lose the reply.
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                for _ in range(_LINGER_READS):
                    await self._reader.read(LONGEST_REQUEST)


Handler = Callable[[Connection], Awaitable[None]]


class Listener:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._recent_peers: deque[str] = deque(maxlen=_RECENT_PEERS)
        self._peers: dict[asyncio.Task[None], str] = {}
        """The address of each open connection, by the task that serves it."""

    async def serve(self, server: socket.socket, handler: Handler) -> None:
        """Accept until this is cancelled. Connections that are open then still get their replies."""
        while True:
            delay = self._budget.delay
            await asyncio.sleep(delay and max(delay, _SHORTEST_WAIT))
            try:
                client, (peer, *_) = await _accept(server)
            except OSError as error:  # The client has left, or there is no descriptor for now.
                self._budget.spend(_WAKE_COST)
                await asyncio.sleep(0 if isinstance(error, ConnectionError) else _WAIT_AFTER_ERROR)
                continue
            if self._is_flooding(client, peer):
                self._budget.spend(_REFUSAL_COST)
                client.close()
                continue
            self._budget.spend(_CONNECTION_COST)
            if len(self._peers) >= MOST_CONNECTIONS:
                del self._peers[evicted := first_to_evict(self._peers)]
                evicted.cancel()
            task = asyncio.create_task(self._serve_client(client, handler))
            task.add_done_callback(partial(self._forget, client))
            self._peers[task] = peer

    async def close(self) -> None:
        await cancel(self._peers)

    def _forget(self, client: socket.socket, task: asyncio.Task[None]) -> None:
        self._peers.pop(task, None)
        client.close()

    def _is_flooding(self, client: socket.socket, peer: str) -> bool:
        """To refuse a flood costs far less than to answer it, so the queue moves faster for the others.

        The programs on this machine have one address and cannot be told apart, so they are never refused.
        """
        self._recent_peers.append(peer)
        if not self._budget.half_spent or self._recent_peers.count(peer) <= _RECENT_PEERS // 4:
            return False
        try:
            return bool(peer != client.getsockname()[0])
        except OSError:
            return True

    async def _serve_client(self, client: socket.socket, handler: Handler) -> None:
        with contextlib.suppress(OSError):
            # With so low a limit, the socket is read only when the handler asks for more.
            reader, writer = await asyncio.open_connection(sock=client, limit=1)
            try:
                await handler(Connection(reader, writer, self._budget))
                writer.close()
                async with asyncio.timeout(REPLY_SECONDS):
                    await writer.wait_closed()
            finally:
                if not writer.is_closing() or writer.transport.get_write_buffer_size():
                    writer.transport.abort()


def first_to_evict(peers: dict[asyncio.Task[None], str]) -> asyncio.Task[None]:
    ((busiest, _),) = Counter(peers.values()).most_common(1)
    return next(task for task, peer in peers.items() if peer == busiest)


async def _accept(server: socket.socket) -> tuple[socket.socket, tuple[str, int]]:
    """`sock_accept` logs an error if it is cancelled just as a client comes, so it is the last resort."""
    loop = asyncio.get_running_loop()
    while isinstance(loop, asyncio.SelectorEventLoop):
        with contextlib.suppress(BlockingIOError):
            return server.accept()
        readable = asyncio.Event()
        loop.add_reader(server, readable.set)
        try:
            await readable.wait()
        finally:
            loop.remove_reader(server)
    return await loop.sock_accept(server)
