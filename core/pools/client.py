"""Keeps one pool connected, holds its current job, and gives every share an outcome."""

import asyncio
import itertools
import random
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Literal

import structlog

from hashrig.algorithm.record import Algorithm
from hashrig.config import PoolConfig
from hashrig.pools import Context, Dialect, Event, Job, NewJob, Notice, Outcome, PoolError, Share
from hashrig.pools.connector import Connector
from hashrig.pools.diagnosis import likely_cause
from hashrig.pools.protocol import limits
from hashrig.pools.retries import RetrySchedule
from hashrig.tasks import cancel, race, sleep_unless

State = Literal["idle", "connecting", "ready", "down"]

_REMEMBERED_SHARES = 4096
_REPEAT_WARNING_SECONDS = 300.0
_REASON_CHARACTERS = 800
_CLOSING_WAIT_SECONDS = 0.3
FIRST_REPORT_SECONDS = 15.0
"""How long a pool must have been mined on before the measured rate is worth reporting."""
REPORT_SECONDS = 60.0
_origins = itertools.count(1)


class PoolClient:
    """`on_change` is called after each new job and each change of state. Read them from the attributes."""

    def __init__(
        self,
        pool: PoolConfig,
        algorithm: Algorithm,
        dialects: Mapping[str, Dialect],
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.pool, self.algorithm, self.index, self.name = pool, algorithm, 0, pool.name
        self.origin = next(_origins)
        self.state: State = "idle"
        """A pool stays "down" while it is being retried."""
        self.since = time.monotonic()
        self.reason = ""
        """Why it is down."""
        self.job: Job | None = None
        """None unless the state is "ready"."""
        self.jobs = 0
        self._on_change = on_change
        self._context = Context(pool, algorithm)
        self._connector = Connector(self._context, dialects)
        self._retries = RetrySchedule(pool.timeout)
        self._log = structlog.get_logger(pool=pool.name)
        self._notices = limits.RateLimit(limits.NOTICES_A_MINUTE)
        self._runner: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[object]] = set()
        self._sending: set[asyncio.Task[Outcome]] = set()
        self._sent: dict[tuple[bytes, int, int], None] = {}
        self._last_job: Job | None = None
        self._oldest_serial = 0
        """Shares for jobs before this one are stale."""
        self._last_reject = Outcome("rejected")
        self._fault: PoolError | None = None
        self._verdict = asyncio.Event()
        self._warned_at = 0.0
        self._report_at: float | None = None
        self._closed = False

    @property
    def dialect(self) -> str | None:
        """The dialect that the pool has answered in."""
        return self._connector.dialect.name if self._connector.dialect else None

    @property
    def trusted(self) -> bool:
        """Whether the pool is ready, and not on probation for how it last failed."""
        return self.state == "ready" and time.monotonic() >= self._retries.probation_ends

    @property
    def pending(self) -> int:
        """The number of shares that have no outcome yet."""
        return len(self._sending)

    def move_to(self, index: int) -> None:
        """Take another place in the list of pools."""
        if index != self.index:
            self.index = index
            self.job = self.job and replace(self.job, pool=index)

    def start(self) -> None:
        """Connect, and reconnect until `stop` or `close`."""
        if self._runner is None:
            self._runner = asyncio.create_task(self._run(set(self._tasks)))
            self._tasks.add(self._runner)
            self._runner.add_done_callback(self._tasks.discard)
            self._enter("connecting")

    def stop(self) -> None:
        """Disconnect. `start` may be called again."""
        if self._runner:
            self._runner.cancel()
            self._runner = None
            self._enter("idle")

    async def close(self) -> None:
        """Disconnect for good. Unanswered shares get a short wait, and then end as dropped."""
        self._closed = True
        if self._sending:
            await asyncio.wait(self._sending, timeout=_CLOSING_WAIT_SECONDS)
        self.stop()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await cancel(self._sending)
        await self._connector.close()

    def report_rate(self, hashes_per_second: float) -> None:
        """Call it often with the current rate. The pool is told about once a minute."""
        now = time.monotonic()
        if self.state != "ready" or hashes_per_second <= 0 or not self.pool.report_hashrate:
            self._report_at = None
        elif self._report_at is None:
            self._report_at = now + FIRST_REPORT_SECONDS
        elif now >= self._report_at:
            self._report_at = now + REPORT_SECONDS
            try:
                self._connector.report_rate(hashes_per_second)
            except Exception as error:
                self._on_event(Notice(f"cannot report the hash rate: {_reason_of(error)}"))

    async def submit(self, share: Share) -> Outcome:
        """Always ends with an outcome. If the caller is cancelled, the share is still sent."""
        if dropped := self._reason_to_drop(share):
            return dropped
        sending = asyncio.create_task(self._send(share))
        self._sending.add(sending)
        sending.add_done_callback(self._sending.discard)
        await asyncio.wait([sending])
        if sending.cancelled():
            return Outcome("dropped", "the miner stopped before the answer", cause="unanswered")
        return sending.result()

    def _reason_to_drop(self, share: Share) -> Outcome | None:
        if self._closed:
            return Outcome("dropped", "the miner has stopped")
        if not self.pool.address.http:  # An HTTP source needs no session, and knows itself what is stale.
            if self.state != "ready":
                return Outcome("dropped", "the connection to the pool was lost", cause="unanswered")
            if share.job.serial < self._oldest_serial:
                return Outcome("dropped", "stale: the pool has retired its job", stale=True)
        key = share.work.header, share.nonce, share.digest.value  # One nonce can have several proofs.
        if key in self._sent:
            return Outcome("dropped", "duplicate: it was sent already", cause="duplicate")
        self._sent[key] = None
        if len(self._sent) > _REMEMBERED_SHARES:
            del self._sent[next(iter(self._sent))]
        return None

    async def _send(self, share: Share) -> Outcome:
        began = time.monotonic()
        try:
            outcome = await self._connector.submit(share)
        except Exception as error:
            self._fault = PoolError("shares", f"a share could not be delivered: {_reason_of(error)}")
            outcome = Outcome("dropped", self._fault.reason, cause="unanswered")
        now = time.monotonic()
        latency = None if outcome.kind == "dropped" else now - began
        outcome = replace(outcome, reason=self._context.clean(outcome.reason), latency=latency)
        if outcome.kind == "accepted":
            self._retries.accepted()
        elif outcome.kind == "rejected" and not (outcome.stale and share.job.serial < self.jobs):
            self._retries.rejected(now)  # Losing the race with a new job is no fault of the pool.
            self._last_reject = outcome
        self._verdict.set()
        return outcome

    async def _run(self, earlier: set[asyncio.Task[object]]) -> None:
        if earlier:
            await asyncio.wait(earlier)
        while True:
            self._fault = None
            try:
                wait = await race(self._connector.run(self._on_event), self._watch_shares())
                self._enter("connecting")
            except Exception as error:
                wait = self._fail(error) * random.uniform(0.5, 1)
            await asyncio.sleep(wait + self._retries.jitter())

    async def _watch_shares(self) -> float:
        """Raises PoolError when the pool's handling of shares amounts to a failure."""
        while not self._fault:
            due, last = self._retries.rejecting_at, self._last_reject
            if due is not None and due <= time.monotonic():
                raise PoolError(
                    "shares",
                    f"{self._retries.rejects} verified shares in a row were rejected ({last.reason}); "
                    f"likely cause: {likely_cause(self._context, last)}",
                )
            await sleep_unless(self._verdict, self.pool.timeout if due is None else due - time.monotonic())
        raise self._fault

    def _fail(self, error: Exception) -> float:
        now = time.monotonic()
        stage = error.stage if isinstance(error, PoolError) else "dialect"
        reason = self._context.clean(_reason_of(error), _REASON_CHARACTERS)
        wait = self._retries.failed(stage, now, self.since if self.state == "ready" else None)
        if reason != self.reason or now - self._warned_at > _REPEAT_WARNING_SECONDS:
            self._log.warning("pool is down", stage=stage, reason=reason)
            self._warned_at = now
        self._enter("down", reason)
        return wait

    def _on_event(self, event: Event) -> None:
        match event:
            case NewJob(job) if self._runner:
                self._take_job(job)
            case Notice(text, warning) if self._notices.allows(time.monotonic()):
                report = self._log.warning if warning else self._log.info
                report("pool notice", text=self._context.clean(text, _REASON_CHARACTERS))

    def _take_job(self, job: Job) -> None:
        self.jobs += 1
        last, connected = self._last_job, self.state != "ready"
        repeated = last is not None and (last.identity, last.reference) == (job.identity, job.reference)
        if (job.clean or connected) and not repeated:
            self._oldest_serial = self.jobs
        self.job = self._last_job = replace(
            job, id=self._context.clean(job.id, 64), pool=self.index, origin=self.origin, serial=self.jobs
        )
        if connected:
            self._sent.clear()
            self._retries.rejects = 0
            self._log.info("pool is ready", address=self._connector.address.endpoint, dialect=self.dialect)
        self._enter("ready")

    def _enter(self, state: State, reason: str = "") -> None:
        if state != self.state:
            self.since = time.monotonic()
        self.state, self.reason = state, reason
        if state != "ready":
            self.job = None
        self._on_change()


def _reason_of(error: Exception) -> str:
    """An exception in a dialect's own code fails its pool, and must not stop the miner."""
    return str(error) if isinstance(error, PoolError) else f"internal error: {type(error).__name__}: {error}"
