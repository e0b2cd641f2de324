"""Detects a pool's dialect, logs in, and passes on its jobs until the pool fails or redirects."""

import asyncio
import random
from collections.abc import Mapping
from dataclasses import replace

from hashrig.config import Address
from hashrig.pools import (
    Context,
    Dialect,
    Emit,
    Event,
    Greeted,
    Job,
    LoggedIn,
    NewJob,
    Notice,
    Outcome,
    PoolError,
    Redirect,
    Share,
    Source,
    Stage,
)
from hashrig.pools.connection import Connection, ConnectionClosed
from hashrig.pools.detection import Detection, NoAnswer, detectable
from hashrig.pools.diagnosis import fixed_dialect_hint, hang_up_hint
from hashrig.pools.net import transport
from hashrig.pools.net.rpc import JsonRpc
from hashrig.pools.protocol import limits
from hashrig.pools.redirects import redirect_address
from hashrig.pools.remembered import RememberedDialect
from hashrig.tasks import race

GREETING_SECONDS = 5.0
"""How long detection waits for an answer before it tries the next dialect."""
PAUSE_SECONDS = 1.0
_DRAIN_SECONDS = 2.0
_AWAITED = {"dialect": "answer", "login": "answer to the login", "job": "job"}


class Connector:
    def __init__(self, context: Context, dialects: Mapping[str, Dialect]) -> None:
        self.context = context
        self.address = context.pool.address
        """This differs from the configured address only after a redirect."""
        self.latency = 0.0
        """Seconds that the first answer of the last connection took."""
        self._detection = Detection(context, dialects)
        several = len(self._detection.candidates) > 1 and not self.address.http
        self._remembered = RememberedDialect(context) if several else None
        self._has_loaded = False
        fixed = context.pool.dialect and not context.pool.payout_address
        others = [d.name for d in detectable(context, dialects) if d.name != context.pool.dialect]
        self._wrong_dialect_hint = fixed_dialect_hint(context.pool) if others and fixed else ""
        self._last_notice = ""
        self._rpc = JsonRpc(context)
        self._sources: dict[str, Source] = {}
        self._session: Connection | Source | None = None
        self._redirects = limits.RateLimit(limits.REDIRECTS_A_MINUTE)
        self._next: tuple[Address, float] | None = None
        self._redirected = asyncio.Event()
        self._awaited: Stage | None = "dialect"
        """The step that the pool has yet to answer, or None once there is a job."""

    @property
    def dialect(self) -> Dialect | None:
        """The dialect that the pool last answered in."""
        return self._detection.known

    async def run(self, emit: Emit) -> float:
        """Emits Greeted, LoggedIn and then jobs, in that order, with notices at any time. Raises PoolError.

        Returns only after a redirect, with the seconds to wait before the next call follows it.
        """
        self.address = self._next[0] if self._next else self.context.pool.address
        self._next, self._redirected = None, asyncio.Event()
        try:
            await race(self._detect(emit), self._await_redirect())
        except PoolError as error:
            unsure = error.stage == "login" and self._awaited == "dialect" and not self.address.http
            if not self._redirected.is_set():
                if self._wrong_dialect_hint and self._awaited and (error.stage == "dialect" or unsure):
                    raise PoolError(error.stage, f"{error}; {self._wrong_dialect_hint}") from None
                raise
        return self._next[1] if self._next else 0.0

    async def submit(self, share: Share) -> Outcome:
        if self._session is None:
            return Outcome("dropped", "the pool is not connected", cause="unanswered")
        return await self._session.submit(share)

    def report_rate(self, hashes_per_second: float) -> None:
        if report := getattr(self._session, "report_rate", None):
            report(hashes_per_second)

    async def close(self) -> None:
        if self._remembered:
            await self._remembered.close()
        await self._rpc.close()

    async def _await_redirect(self) -> None:
        await self._redirected.wait()
        if isinstance(self._session, Connection):
            await self._session.drain(_DRAIN_SECONDS)

    async def _detect(self, emit: Emit) -> None:
        if self._remembered and not self._has_loaded:
            self._detection.assume(await self._remembered.load())
            self._has_loaded = True
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self.context.pool.timeout
        order, errors = self._detection.order(), dict[str, PoolError]()
        for tried, dialect in enumerate(order):
            if tried:
                await self._pause()
            left = 1 if self._detection.relies_on(dialect) else len(order) - tried
            greeting = None if left == 1 else min((deadline - loop.time()) / left, GREETING_SECONDS)
            self._awaited = "dialect"
            try:
                if dialect.source:
                    await self._run_source(dialect, emit, deadline)
                else:
                    await self._run_conversation(dialect, self.context, emit, deadline, greeting)
            except PoolError as error:
                if self._awaited is None or self._redirected.is_set():
                    raise
                if not self._detection.goes_on_after(dialect, error, greeted=self._awaited != "dialect"):
                    raise
                errors[dialect.name] = error
        raise self._detection.failure(errors)

    async def _pause(self) -> None:
        """Some pools hang up on an address that connects twice in quick succession."""
        await asyncio.sleep(min(PAUSE_SECONDS, self.context.pool.timeout / 20) * random.uniform(0.5, 1))

    async def _run_source(self, dialect: Dialect, emit: Emit, deadline: float) -> None:
        assert dialect.source
        if dialect.name not in self._sources:
            self._sources[dialect.name] = dialect.source(self.context, self._rpc)
        self._session = self._sources[dialect.name]
        await self._log_in(self._session, dialect, emit, deadline, None)

    async def _run_conversation(
        self, dialect: Dialect, context: Context, emit: Emit, deadline: float, greeting: float | None
    ) -> None:
        assert dialect.conversation
        conversation, reader = dialect.conversation(context), asyncio.StreamReader()
        protocol = asyncio.StreamReaderProtocol(reader)
        opened, _ = await transport.connect(context, self.address, lambda: protocol, deadline)
        self._session = Connection(conversation, reader, opened, context.pool.timeout)
        try:
            await self._log_in(self._session, dialect, emit, deadline, greeting)
        except PoolError as error:
            stage = self._awaited
            if error.stage != "connect" or stage is None or self._redirected.is_set():
                raise
            if stage != "job" and conversation.sent_extras and context.extras:
                await self._pause()
                plain = replace(context, extras=False)
                await self._run_conversation(dialect, plain, emit, deadline, greeting)
            elif isinstance(error, ConnectionClosed):
                hint = hang_up_hint(stage, self.address, self._last_notice)
                raise NoAnswer(stage, f"{error} before its {_AWAITED[stage]}; {hint}") from None
            else:
                raise

    async def _log_in(
        self,
        session: Connection | Source,
        dialect: Dialect,
        emit: Emit,
        deadline: float,
        greeting: float | None,
    ) -> None:
        """Run the session. Its first answer has `greeting` seconds, and its first job until `deadline`."""
        loop = asyncio.get_running_loop()
        began = loop.time()
        timer = asyncio.timeout_at(min(began + greeting, deadline) if greeting else deadline)
        early: NewJob | None = None
        self._awaited, self._last_notice = "dialect", ""

        def on_event(event: Event) -> None:
            nonlocal early
            if isinstance(event, Greeted | LoggedIn) and self._awaited == "dialect":
                self._detection.answered(dialect)
                self._awaited = "login"
                self.latency = loop.time() - began
                _postpone(timer, deadline)
                emit(Greeted())
            match event:
                case LoggedIn() if self._awaited == "login":
                    self._awaited = "job"
                    emit(event)
                    if early:
                        on_event(early)
                case NewJob() if self._awaited in ("dialect", "login"):
                    early = event
                case NewJob(job):
                    self._check_header(job, dialect)
                    if self._remembered:
                        self._remembered.save(dialect.name)
                    self._awaited = None
                    _postpone(timer, None)
                    emit(event)
                case Redirect():
                    self._on_redirect(event, emit)
                case Notice(text):
                    self._last_notice = text
                    emit(event)

        try:
            async with timer:
                await session.run(on_event)
        except TimeoutError:
            stage = self._awaited or "job"
            raise NoAnswer(stage, f"no {_AWAITED[stage]} within {self.context.pool.timeout:g} s") from None
        raise PoolError("job", "the source of work has ended")

    def _check_header(self, job: Job, dialect: Dialect) -> None:
        """A card would hash such a header wrongly, and be blamed for it."""
        algorithm, size = self.context.algorithm, len(job.work(0).header)
        if size != algorithm.format.header_bytes:
            raise PoolError(
                "job",
                f"the dialect {dialect.name} made a job whose header has {size} bytes, "
                f"but {algorithm.name} hashes {algorithm.format.header_bytes}",
            )

    def _on_redirect(self, redirect: Redirect, emit: Emit) -> None:
        try:
            address = redirect_address(self.context.pool, self.address, redirect)
            if not self._redirects.allows(asyncio.get_running_loop().time()):
                raise ValueError(f"it has asked more than {limits.REDIRECTS_A_MINUTE} times in a minute")
        except ValueError as error:
            where = self.context.clean(redirect.host or self.address.host, 100)
            emit(Notice(f"ignored the pool's request to reconnect to {where}: {error}"))
            return
        self._next = address, min(redirect.wait, limits.REDIRECT_WAIT_SECONDS)
        self._redirected.set()
        text = f"the pool asks to reconnect to {address.endpoint} in {self._next[1]:g} s"
        emit(Notice(text, warning=False))


def _postpone(timer: asyncio.Timeout, until: float | None) -> None:
    if not timer.expired():
        timer.reschedule(until)
