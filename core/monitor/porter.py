"""Serves one request on each connection, within limits that keep any client from slowing the mining.

It runs on the supervisor's loop. Each port has an allowance of that loop's time, and while it is used up
no connection is accepted: the rest wait in the kernel's queue, in order, and cost nothing.
"""

import asyncio
import contextlib
import socket
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator

from hashrig.pools.tasks import cancel

MOST_CONNECTIONS = 64
"""On each port. A further one takes the place of the oldest from the address that has the most."""
LONGEST_REQUEST = 16384
REQUEST_SECONDS = 5.0
REPLY_SECONDS = 10.0
BURST_SECONDS = 0.25
_CONNECTION_COST = 300e-6
"""The loop's own work for one connection, which no stopwatch here sees."""
_WAKE_COST, _REFUSAL_COST = 60e-6, 120e-6
_FIRST_PAUSE, _LONGEST_PAUSE = 0.002, 0.5
_FAREWELL_SECONDS, _FAREWELL_READS = 1.0, 4
_SHORTEST_REST = 0.05
"""To wake for each connection of a flood would cost as much as to answer it."""
_REST_AFTER_ERROR = 0.2
_CALLERS_RECALLED = 128

Answer = Callable[[bytes, bool], bytes | None]
"""Given all that has arrived and whether that is the end, returns the reply, or None to wait for more."""


class Budget:
    """A bucket of processor time that refills at `share` of a second each second."""

    def __init__(self, share: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._share, self._clock = share, clock
        self._full_at = clock()

    def spend(self, seconds: float) -> None:
        self._full_at = max(self._full_at, self._clock()) + seconds / self._share

    @property
    def delay(self) -> float:
        """Seconds until more may be spent."""
        return max(self._full_at - BURST_SECONDS / self._share - self._clock(), 0.0)

    @property
    def low(self) -> bool:
        """Whether more than half of the bucket is gone."""
        return (self._full_at - self._clock()) * self._share > BURST_SECONDS / 2

    @contextlib.contextmanager
    def timing(self) -> Iterator[None]:
        began = time.thread_time()
        try:
            yield
        finally:
            self.spend(time.thread_time() - began + _WAKE_COST)


class Porter:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._callers: deque[str] = deque(maxlen=_CALLERS_RECALLED)
        self._visits: set[asyncio.Task[None]] = set()

    async def serve(self, listener: socket.socket, answer: Answer) -> None:
        """Until it is cancelled. Connections that are open then still get their replies."""
        guests: dict[asyncio.Task[None], str] = {}
        while True:
            delay = self._budget.delay
            await asyncio.sleep(delay and max(delay, _SHORTEST_REST))
            try:
                connection, peer = await _accept(listener)
            except OSError as error:  # The client has left, or there is no descriptor for now.
                self._budget.spend(_WAKE_COST)
                await asyncio.sleep(0 if isinstance(error, ConnectionError) else _REST_AFTER_ERROR)
                continue
            if self._floods(connection, peer):
                self._budget.spend(_REFUSAL_COST)
                connection.close()
                continue
            self._budget.spend(_CONNECTION_COST)
            if len(guests) >= MOST_CONNECTIONS:
                evicted = first_to_go(guests)
                del guests[evicted]
                evicted.cancel()
            self._admit(connection, peer, answer, guests)

    async def close(self) -> None:
        await cancel(self._visits)

    def _floods(self, connection: socket.socket, peer: str) -> bool:
        """To turn a flood away costs far less than to answer it, so the queue moves faster for the others.

        The programs on this machine have one address and cannot be told apart, so they all wait their turn.
        """
        self._callers.append(peer)
        if not self._budget.low or self._callers.count(peer) <= _CALLERS_RECALLED // 4:
            return False
        try:
            return bool(peer != connection.getsockname()[0])
        except OSError:
            return True

    def _admit(
        self, connection: socket.socket, peer: str, answer: Answer, guests: dict[asyncio.Task[None], str]
    ) -> None:
        def leave(visit: asyncio.Task[None]) -> None:
            guests.pop(visit, None)
            self._visits.discard(visit)
            connection.close()

        visit = asyncio.create_task(self._converse(connection, answer))
        guests[visit] = peer
        self._visits.add(visit)
        visit.add_done_callback(leave)

    async def _converse(self, connection: socket.socket, answer: Answer) -> None:
        loop = asyncio.get_running_loop()
        with contextlib.suppress(OSError):
            reply = await self._reply(connection, answer)
            async with asyncio.timeout(REPLY_SECONDS):
                await loop.sock_sendall(connection, reply)
            # To close with bytes unread would reset the connection, and the client could lose the reply.
            connection.shutdown(socket.SHUT_WR)
            async with asyncio.timeout(_FAREWELL_SECONDS):
                for _ in range(_FAREWELL_READS):
                    if not await loop.sock_recv(connection, LONGEST_REQUEST):
                        break

    async def _reply(self, connection: socket.socket, answer: Answer) -> bytes:
        """The pauses grow, so that a request that comes byte by byte is looked at fewer than 20 times."""
        loop, request, pause = asyncio.get_running_loop(), b"", _FIRST_PAUSE
        deadline = loop.time() + REQUEST_SECONDS
        while True:
            try:
                async with asyncio.timeout_at(deadline):
                    piece = await loop.sock_recv(connection, LONGEST_REQUEST - len(request))
            except TimeoutError:
                piece = b""
            request += piece
            last = not piece or len(request) >= LONGEST_REQUEST or loop.time() >= deadline
            with self._budget.timing():
                reply = answer(request, last) if request else None
            if reply is not None or last:
                return reply or b""
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)


def first_to_go(guests: dict[asyncio.Task[None], str]) -> asyncio.Task[None]:
    ((busiest, _),) = Counter(guests.values()).most_common(1)
    return next(visit for visit, peer in guests.items() if peer == busiest)


async def _accept(listener: socket.socket) -> tuple[socket.socket, str]:
    """`sock_accept` logs an error if it is cancelled just as a client comes, so it is the last resort."""
    loop = asyncio.get_running_loop()
    while isinstance(loop, asyncio.SelectorEventLoop):
        try:
            connection, address = listener.accept()
        except BlockingIOError:
            knock = asyncio.Event()
            loop.add_reader(listener, knock.set)
            try:
                await knock.wait()
            finally:
                loop.remove_reader(listener)
        else:
            connection.setblocking(False)
            return connection, address[0]
    connection, address = await loop.sock_accept(listener)
    return connection, address[0]
