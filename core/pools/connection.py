"""Runs one conversation over one open socket, and checks that the pool keeps answering."""

import asyncio
import math
from contextlib import suppress
from typing import NoReturn

from hashrig.pools import Alive, Conversation, Emit, Failed, LoggedIn, Outcome, PoolError, Share, Verdict
from hashrig.pools.net.transport import describe
from hashrig.pools.protocol import limits

_READ_BYTES = 1 << 16
_PROBES = 2
_STALL_SECONDS = 0.1


class ConnectionClosed(PoolError):
    """The pool closed the connection."""


class Connection:
    def __init__(
        self,
        conversation: Conversation,
        reader: asyncio.StreamReader,
        transport: asyncio.Transport,
        timeout: float,
    ) -> None:
        self._conversation, self._reader, self._transport = conversation, reader, transport
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._pending: dict[int, tuple[float, asyncio.Future[Outcome]]] = {}
        """Each unanswered share's deadline and outcome, oldest first."""
        self._logged_in = False
        self._probes = 0
        self._quiet_at = self._last_sent = math.inf
        self._polled_at = self._loop.time()

    async def run(self, emit: Emit) -> NoReturn:
        """Ends only with a PoolError or by cancellation, and then drops the shares that are unanswered."""
        reason = "the connection was closed"
        try:
            self._conversation.start()
            while True:
                self._flush()
                self._receive(await self._read(), emit)
                self._check_deadlines()
        except PoolError as error:
            reason = error.reason
            raise
        finally:
            self._transport.abort()
            for ticket in list(self._pending):
                self._settle(
                    ticket, Outcome("dropped", f"sent, but not answered: {reason}", cause="unanswered")
                )

    async def submit(self, share: Share) -> Outcome:
        if self._transport.is_closing():
            return Outcome("dropped", "the connection to the pool is closed", cause="unanswered")
        if len(self._pending) >= limits.PENDING_SHARES:
            reason = f"{limits.PENDING_SHARES} shares are waiting for an answer already"
            return Outcome("dropped", reason, cause="unanswered")
        ticket = self._conversation.submit(share)
        if isinstance(ticket, Outcome):
            return ticket
        outcome: asyncio.Future[Outcome] = self._loop.create_future()
        self._pending[ticket] = self._loop.time() + self._timeout, outcome
        self._flush()
        return await asyncio.shield(outcome)

    def report_rate(self, hashes_per_second: float) -> None:
        if report := getattr(self._conversation, "report_rate", None):
            report(hashes_per_second)
            self._flush()

    async def drain(self, seconds: float) -> None:
        """Wait for the pool to answer the shares that it has."""
        if self._pending:
            await asyncio.wait([outcome for _, outcome in self._pending.values()], timeout=seconds)

    def _flush(self) -> None:
        if (data := self._conversation.output()) and not self._transport.is_closing():
            self._transport.write(data)
            self._last_sent = self._loop.time()

    async def _read(self) -> bytes:
        """The pool's next bytes, or none if a deadline comes first."""
        wake = min(self._quiet_at, self._answer_due, self._keepalive_due, self._poll_due)
        data = await self._read_until(wake)
        if not data and self._loop.time() > wake + _STALL_SECONDS:
            # This machine stalled, and the pool's answer may be here unread.
            return await self._read_until(self._loop.time() + _STALL_SECONDS)
        return data

    async def _read_until(self, wake: float) -> bytes:
        timer = asyncio.timeout_at(None if wake == math.inf else wake)
        try:
            async with timer:
                data = await self._reader.read(_READ_BYTES)
        except OSError as error:
            if timer.expired():
                return b""
            raise ConnectionClosed("connect", f"the connection broke: {describe(error)}") from None
        if not data:
            raise ConnectionClosed("connect", "the pool closed the connection")
        return data

    def _receive(self, data: bytes, emit: Emit) -> None:
        for event in self._conversation.receive(data):
            match event:
                case Failed(stage, reason):
                    raise PoolError(stage, reason)
                case Verdict(ticket, outcome):
                    self._settle(ticket, outcome)
                case _:
                    self._logged_in |= isinstance(event, LoggedIn)
                    emit(event)
            if self._logged_in and isinstance(event, Alive | LoggedIn):
                self._probes, self._quiet_at = 0, self._loop.time() + self._timeout / 2

    def _settle(self, ticket: int, outcome: Outcome) -> None:
        with suppress(KeyError):
            self._pending.pop(ticket)[1].set_result(outcome)

    @property
    def _answer_due(self) -> float:
        return next((deadline for deadline, _ in self._pending.values()), math.inf)

    @property
    def _keepalive_due(self) -> float:
        seconds = self._conversation.keepalive
        return self._last_sent + seconds / 2 if seconds and self._logged_in else math.inf

    @property
    def _poll_due(self) -> float:
        seconds = getattr(self._conversation, "poll_interval", None)
        return self._polled_at + seconds if seconds and self._logged_in else math.inf

    def _check_deadlines(self) -> None:
        """A quiet pool is probed at half of the time-out and at three quarters, and given up at its end."""
        now = self._loop.time()
        if self._transport.get_write_buffer_size() > limits.UNSENT_BYTES:
            raise PoolError("shares", "the pool has stopped reading")
        if now >= self._answer_due:
            raise PoolError("shares", f"a share got no answer within {self._timeout:g} s")
        if now >= self._poll_due:
            self._conversation.poll()  # type: ignore[attr-defined]
            self._polled_at = now
        if now >= self._quiet_at:
            if self._probes == _PROBES:
                raise PoolError("job", f"the pool has been silent for {self._timeout:g} s")
            self._conversation.probe(self._probes)
            self._probes, self._quiet_at = self._probes + 1, now + self._timeout / 4
        elif now >= self._keepalive_due:
            self._conversation.probe(0)
            self._last_sent = now
