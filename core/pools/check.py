"""`hashrig pool test`: checks each step of a pool's connection and login, without mining."""

import asyncio
import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NoReturn

from hashrig.pools import Context, Dialect, Event, Greeted, LoggedIn, NewJob, Notice, PoolError
from hashrig.pools.connector import Connector
from hashrig.pools.net import tls, transport
from hashrig.pools.net.lookup import resolve
from hashrig.tasks import race

STEPS = ("dns", "connect", "tls", "dialect", "login", "job", "latency")
_NOTICES_KEPT = 10


@dataclass(frozen=True)
class Step:
    result: Literal["pass", "fail", "skip"]
    detail: str


_NOT_REACHED = Step("skip", "not reached")


@dataclass
class Report:
    steps: dict[str, Step] = field(default_factory=lambda: dict.fromkeys(STEPS, _NOT_REACHED))
    notices: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return all(step.result != "fail" for step in self.steps.values())


class PoolCheck:
    def __init__(self, context: Context, dialects: Mapping[str, Dialect]) -> None:
        self._context, self._pool = context, context.pool
        self._connector = Connector(context, dialects)
        self._report = Report()
        self._has_job = asyncio.Event()

    async def run(self) -> Report:
        try:
            await self._look_up()
            await self._connect()
            await race(self._log_in(), self._has_job.wait())
        except PoolError as error:
            if not self._has_job.is_set():
                self._note(self._failed_step(error), error.reason, "fail")
        finally:
            await self._connector.close()
        return self._report

    def _note(self, step: str, detail: str, result: Literal["pass", "fail", "skip"] = "pass") -> None:
        self._report.steps[step] = Step(result, self._context.clean(detail, 800))

    def _failed_step(self, error: PoolError) -> str:
        """A connection that breaks later on fails the step that was open then."""
        steps = self._report.steps
        if error.stage == "dialect" or (error.stage in steps and steps[error.stage].result != "pass"):
            return error.stage
        return next(step for step in ("dialect", "login", "job") if steps[step].result != "pass")

    @property
    def _deadline(self) -> float:
        return asyncio.get_running_loop().time() + self._pool.timeout

    async def _look_up(self) -> None:
        if self._pool.proxy:
            self._note("dns", "the proxy looks up the name", "skip")
            return
        found = await resolve(self._pool.address.host, self._pool.address.port, self._deadline)
        self._note("dns", ", ".join(dict.fromkeys(str(info[4][0]) for info in found)))

    async def _connect(self) -> None:
        address = self._pool.address
        reached = address.endpoint + (" through the proxy" if self._pool.proxy else "")
        try:
            opened, _ = await transport.connect(self._context, address, asyncio.Protocol, self._deadline)
        except PoolError as error:
            if error.stage != "tls":
                raise
            self._note("connect", reached)
            raise PoolError("tls", error.reason + await self._offered_certificate(error)) from None
        self._note("connect", reached)
        if address.tls:
            version = opened.get_extra_info("ssl_object").version()
            trust = "pinned" if self._pool.tls_fingerprint else "verified"
            self._note("tls", f"{version}, {trust}; SHA-256 fingerprint {tls.fingerprint(opened)}")
        else:
            self._note("tls", "the address does not ask for TLS", "skip")
        opened.abort()

    async def _offered_certificate(self, error: PoolError) -> str:
        """The fingerprint of a certificate that failed, for the operator to pin. Nothing is sent."""
        if error.reason != tls.NOT_TLS and not self._pool.tls_fingerprint:
            with contextlib.suppress(PoolError):
                opened, _ = await transport.connect(
                    self._context, self._pool.address, asyncio.Protocol, self._deadline, verify=False
                )
                with contextlib.closing(opened):
                    return f" (SHA-256 fingerprint {tls.fingerprint(opened)})"
        return ""

    async def _log_in(self) -> NoReturn:
        while True:
            await self._connector.run(self._on_event)  # It returns for a redirect, and allows only a few.

    def _on_event(self, event: Event) -> None:
        match event:
            case Greeted() if self._connector.dialect:
                self._report.steps["login"] = _NOT_REACHED  # An earlier dialect may have passed it.
                self._note("dialect", f"{self._connector.dialect.name} ({self._connector.dialect.summary})")
                self._note("latency", f"{1000 * self._connector.latency:.1f} ms to the first answer")
            case LoggedIn():
                self._note("login", f"accepted as {self._pool.login}" if self._pool.login else "accepted")
            case NewJob(job) if not self._has_job.is_set():
                epoch = f", epoch {job.epoch}" if self._context.algorithm.dataset else ""
                rolling = ", version rolling" if job.versions > 1 else ""
                self._note("job", f"{job.id}: difficulty {job.difficulty:g}{epoch}{rolling}")
                self._has_job.set()
            case Notice(text) if len(self._report.notices) < _NOTICES_KEPT:
                self._report.notices.append(self._context.clean(text))
