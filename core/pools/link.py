"""One attempt at a pool: finds its dialect, logs in, and passes on its jobs until it fails or redirects."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace

from hashrig.config import Address
from hashrig.errors import HashrigError
from hashrig.pools import limits, policy, transport
from hashrig.pools.context import Context
from hashrig.pools.dialect import Dialect, Source
from hashrig.pools.events import Emit, Event, Greeted, LoggedIn, NewJob, Notice, PoolError, Redirect, Stage
from hashrig.pools.job import Outcome, Share
from hashrig.pools.rpc import JsonRpc
from hashrig.pools.stream import HungUp, Stream
from hashrig.pools.tasks import race
from hashrig.text import printable, suggestion

GREETING_SECONDS = 5.0
"""How long detection waits for an answer before it tries the next dialect."""
_DRAIN_SECONDS = 2.0
_AWAITED = {"dialect": "answer", "login": "answer to the login", "job": "job"}


def candidates(context: Context, dialects: Mapping[str, Dialect]) -> list[Dialect]:
    """The dialects to try, in order. Raises HashrigError if none can carry this algorithm at this address."""
    pool, algorithm = context.pool, context.algorithm
    if pool.dialect and pool.dialect not in dialects:
        raise HashrigError(
            f"unknown dialect '{printable(pool.dialect)}'; {suggestion(pool.dialect, dialects)}"
        )
    offered = [dialects[pool.dialect]] if pool.dialect else list(dialects.values())
    fitting = [
        dialect
        for dialect in offered
        if algorithm.format.family in dialect.families
        and dialect.http == pool.address.http
        and (pool.dialect or dialect.detect_order is not None)
    ]
    if not fitting:
        subject = f"the dialect {pool.dialect} does not carry" if pool.dialect else "no dialect carries"
        raise HashrigError(f"pool {pool.name}: {subject} {algorithm.name} over {pool.address.scheme}://")
    return sorted(fitting, key=lambda dialect: dialect.detect_order or 0)


class Link:
    def __init__(self, context: Context, dialects: Mapping[str, Dialect]) -> None:
        self.context = context
        self.dialect: Dialect | None = None
        """The one that the pool last answered in. It is tried first."""
        self.address = context.pool.address
        """Differs from the configured one only after a redirect."""
        self.latency = 0.0
        """Seconds that the first answer of the last connection took."""
        self._candidates = candidates(context, dialects)
        self._rpc = JsonRpc(context)
        self._sources: dict[str, Source] = {}
        self._session: Stream | Source | None = None
        self._redirects = policy.Allowance(limits.REDIRECTS_A_MINUTE)
        self._next: tuple[Address, float] | None = None
        self._moved = asyncio.Event()
        self._awaited: Stage | None = "dialect"
        """The step of the login that is open. None once there is a job."""

    async def run(self, emit: Emit) -> float:
        """Emits Greeted, LoggedIn and then jobs, in that order, with notices at any time. Raises PoolError.

        Returns only after a redirect, with the seconds to wait before the next call follows it.
        """
        self.address = self._next[0] if self._next else self.context.pool.address
        self._next, self._moved = None, asyncio.Event()
        try:
            await race(self._detect(emit), self._leave())
        except PoolError:
            if not self._moved.is_set():
                raise
        return self._next[1] if self._next else 0.0

    async def submit(self, share: Share) -> Outcome:
        if self._session is None:
            return Outcome("dropped", "the pool is not connected")
        return await self._session.submit(share)

    async def close(self) -> None:
        await self._rpc.close()

    async def _leave(self) -> None:
        await self._moved.wait()
        if isinstance(self._session, Stream):
            await self._session.drain(_DRAIN_SECONDS)

    async def _detect(self, emit: Emit) -> None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self.context.pool.timeout
        order = sorted(self._candidates, key=lambda dialect: dialect is not self.dialect)
        if self.dialect and self.dialect.http:
            del order[1:]  # Its source may still hold work, so it is never replaced.
        errors: dict[str, PoolError] = {}
        for tried, dialect in enumerate(order):
            left = len(order) - tried
            patience = None if left == 1 else min((deadline - loop.time()) / left, GREETING_SECONDS)
            try:
                if dialect.source:
                    await self._poll(dialect, emit, deadline)
                else:
                    await self._talk(dialect, self.context, emit, deadline, patience)
            except PoolError as error:
                # eth-proxy opens with its login, so a refusal may also come from a pool of another dialect.
                unsure = error.stage == "dialect" or (error.stage == "login" and not dialect.http)
                if not unsure or self._awaited != "dialect" or self._moved.is_set():
                    raise
                errors[dialect.name] = error
        raise _most_telling(errors)

    async def _poll(self, dialect: Dialect, emit: Emit, deadline: float) -> None:
        assert dialect.source
        if dialect.name not in self._sources:
            self._sources[dialect.name] = dialect.source(self.context, self._rpc)
        self._session = self._sources[dialect.name]
        await self._log_in(self._session, dialect, emit, deadline, None)

    async def _talk(
        self, dialect: Dialect, context: Context, emit: Emit, deadline: float, patience: float | None
    ) -> None:
        assert dialect.conversation
        conversation, reader = dialect.conversation(context), asyncio.StreamReader()
        line, _ = await transport.dial(context, self.address, _feeding(reader), deadline)
        self._session = Stream(conversation, reader, line, context.pool.timeout)
        try:
            await self._log_in(self._session, dialect, emit, deadline, patience)
        except HungUp as error:
            if self._awaited not in ("dialect", "login") or self._moved.is_set():
                raise
            if conversation.sent_extras and context.extras:
                await self._talk(dialect, replace(context, extras=False), emit, deadline, patience)
                return
            hint = "; does this port need TLS?" if self._awaited == "dialect" and not self.address.tls else ""
            raise PoolError(self._awaited, f"{error} before its {_AWAITED[self._awaited]}{hint}") from None

    async def _log_in(
        self, session: Stream | Source, dialect: Dialect, emit: Emit, deadline: float, patience: float | None
    ) -> None:
        """Run the session, with a deadline until its first job."""
        loop = asyncio.get_running_loop()
        began = loop.time()
        alarm = asyncio.timeout_at(min(began + patience, deadline) if patience else deadline)
        early: NewJob | None = None
        self._awaited = "dialect"

        def on_event(event: Event) -> None:
            nonlocal early
            if isinstance(event, Greeted | LoggedIn) and self._awaited == "dialect":
                self.dialect, self._awaited = dialect, "login"
                self.latency = loop.time() - began
                _postpone(alarm, deadline)
                emit(Greeted())
            match event:
                case LoggedIn() if self._awaited == "login":
                    self._awaited = "job"
                    emit(event)
                    if early:
                        on_event(early)
                case NewJob() if self._awaited in ("dialect", "login"):
                    early = event
                case NewJob():
                    self._awaited = None
                    _postpone(alarm, None)
                    emit(event)
                case Redirect():
                    self._on_redirect(event, emit)
                case Notice():
                    emit(event)

        try:
            async with alarm:
                await session.run(on_event)
        except TimeoutError:
            stage = self._awaited or "job"
            raise PoolError(stage, f"no {_AWAITED[stage]} within {self.context.pool.timeout:g} s") from None
        raise PoolError("job", "the source of work has ended")

    def _on_redirect(self, redirect: Redirect, emit: Emit) -> None:
        try:
            address = policy.destination(self.context.pool, self.address, redirect)
            if not self._redirects.take(asyncio.get_running_loop().time()):
                raise ValueError(f"it has asked more than {limits.REDIRECTS_A_MINUTE} times in a minute")
        except ValueError as error:
            where = self.context.clean(redirect.host or self.address.host, 100)
            emit(Notice(f"ignored the pool's request to reconnect to {where}: {error}"))
            return
        self._next = address, min(redirect.wait, limits.REDIRECT_WAIT_SECONDS)
        self._moved.set()
        emit(
            Notice(f"the pool asks to reconnect to {address.endpoint} in {self._next[1]:g} s", warning=False)
        )


def _feeding(reader: asyncio.StreamReader) -> Callable[[], asyncio.Protocol]:
    return lambda: asyncio.StreamReaderProtocol(reader)


def _postpone(alarm: asyncio.Timeout, until: float | None) -> None:
    if not alarm.expired():
        alarm.reschedule(until)


def _most_telling(errors: Mapping[str, PoolError]) -> PoolError:
    for error in errors.values():
        if error.stage == "login" or len({other.reason for other in errors.values()}) == 1:
            return error
    details = "; ".join(f"{name}: {error}" for name, error in errors.items())
    return PoolError("dialect", f"the pool answers in no known dialect ({details})")
