"""One pool, kept connected: its state, its current job, and an outcome for every share."""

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
from hashrig.pools import limits, policy
from hashrig.pools.context import Context
from hashrig.pools.dialect import Dialect
from hashrig.pools.events import Event, NewJob, Notice, PoolError
from hashrig.pools.health import Health, likely_cause
from hashrig.pools.job import Job, Outcome, Share
from hashrig.pools.link import Link
from hashrig.pools.tasks import cancel, race

State = Literal["idle", "connecting", "ready", "down"]

_REMEMBERED_SHARES = 4096
_REPEAT_WARNING_SECONDS = 300.0
_REASON_CHARACTERS = 800
_LAST_ANSWER_SECONDS = 0.3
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
        self._link = Link(self._context, dialects)
        self._health = Health(pool.timeout)
        self._log = structlog.get_logger(pool=pool.name)
        self._notices = policy.Allowance(limits.NOTICES_A_MINUTE)
        self._runner: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[object]] = set()
        self._sending: set[asyncio.Task[Outcome]] = set()
        self._sent: dict[tuple[bytes, int], None] = {}
        self._last_job: Job | None = None
        self._oldest_serial = 0
        """Shares for jobs before this one are stale."""
        self._last_reject = ""
        self._fault: PoolError | None = None
        self._verdict = asyncio.Event()
        self._warned_at = 0.0
        self._closed = False

    @property
    def dialect(self) -> str | None:
        """The dialect that the pool has answered in."""
        return self._link.dialect.name if self._link.dialect else None

    @property
    def trusted(self) -> bool:
        """Ready, and not on probation for how it last failed."""
        return self.state == "ready" and time.monotonic() >= self._health.probation_ends

    @property
    def pending(self) -> int:
        """Shares that have no outcome yet."""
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
        """Disconnect for good. Open submissions get a moment, and then end as dropped."""
        self._closed = True
        if self._sending:
            await asyncio.wait(self._sending, timeout=_LAST_ANSWER_SECONDS)
        self.stop()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await cancel(self._sending)
        await self._link.close()

    async def submit(self, share: Share) -> Outcome:
        """Always ends with an outcome. If the caller is cancelled, the share is still sent."""
        if dropped := self._unfit(share):
            return dropped
        sending = asyncio.create_task(self._send(share))
        self._sending.add(sending)
        sending.add_done_callback(self._sending.discard)
        await asyncio.wait([sending])
        return (
            Outcome("dropped", "the miner stopped before the answer")
            if sending.cancelled()
            else sending.result()
        )

    def _unfit(self, share: Share) -> Outcome | None:
        if self._closed:
            return Outcome("dropped", "the miner has stopped")
        if not self.pool.address.http:  # An HTTP source needs no session, and judges staleness itself.
            if self.state != "ready":
                return Outcome("dropped", "the connection to the pool was lost")
            if share.job.serial < self._oldest_serial:
                return Outcome("dropped", "stale: the pool has retired its job", stale=True)
        key = share.work.header, share.nonce
        if key in self._sent:
            return Outcome("dropped", "duplicate: it was sent already")
        self._sent[key] = None
        if len(self._sent) > _REMEMBERED_SHARES:
            del self._sent[next(iter(self._sent))]
        return None

    async def _send(self, share: Share) -> Outcome:
        began = time.monotonic()
        try:
            outcome = await self._link.submit(share)
        except Exception as error:
            self._fault = PoolError("shares", f"a share could not be delivered: {_described(error)}")
            outcome = Outcome("dropped", self._fault.reason)
        now = time.monotonic()
        latency = None if outcome.kind == "dropped" else now - began
        outcome = replace(outcome, reason=self._context.clean(outcome.reason), latency=latency)
        if outcome.kind == "accepted":
            self._health.accepted()
        elif outcome.kind == "rejected" and not (outcome.stale and share.job.serial < self.jobs):
            self._health.rejected(now)  # Losing the race with a new job is no fault of the pool.
            self._last_reject = outcome.reason
        self._verdict.set()
        return outcome

    async def _run(self, earlier: set[asyncio.Task[object]]) -> None:
        if earlier:
            await asyncio.wait(earlier)
        while True:
            self._fault = None
            try:
                wait = await race(self._link.run(self._on_event), self._watch_shares())
                self._enter("connecting")
            except Exception as error:
                wait = self._fail(error) * random.uniform(0.75, 1)
            await asyncio.sleep(wait)

    async def _watch_shares(self) -> float:
        """Raises PoolError when the pool's handling of shares amounts to a failure."""
        while not self._fault:
            due = self._health.rejecting_at
            if due is not None and due <= time.monotonic():
                raise PoolError(
                    "shares",
                    f"{self._health.rejects} verified shares in a row were rejected ({self._last_reject}); "
                    f"likely cause: {likely_cause(self._context, self._last_reject)}",
                )
            self._verdict.clear()
            try:
                async with asyncio.timeout(None if due is None else due - time.monotonic()):
                    await self._verdict.wait()
            except TimeoutError:
                continue
        raise self._fault

    def _fail(self, error: Exception) -> float:
        now = time.monotonic()
        stage = error.stage if isinstance(error, PoolError) else "dialect"
        reason = self._context.clean(_described(error), _REASON_CHARACTERS)
        wait = self._health.failed(stage, now, self.since if self.state == "ready" else None)
        if reason != self.reason or now - self._warned_at > _REPEAT_WARNING_SECONDS:
            self._log.warning("pool is down", stage=stage, reason=reason)
            self._warned_at = now
        self._enter("down", reason)
        return wait

    def _on_event(self, event: Event) -> None:
        match event:
            case NewJob(job) if self._runner:
                self._take_job(job)
            case Notice(text, warning) if self._notices.take(time.monotonic()):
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
            self._health.rejects = 0
            self._log.info("pool is ready", address=self._link.address.endpoint, dialect=self.dialect)
        self._enter("ready")

    def _enter(self, state: State, reason: str = "") -> None:
        if state != self.state:
            self.since = time.monotonic()
        self.state, self.reason = state, reason
        if state != "ready":
            self.job = None
        self._on_change()


def _described(error: Exception) -> str:
    """A fault in a dialect's own code takes its pool down, and nothing else."""
    return str(error) if isinstance(error, PoolError) else f"internal error: {type(error).__name__}: {error}"
