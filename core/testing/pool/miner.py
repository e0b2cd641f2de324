"""One miner as the pool sees it, in any dialect: its login, its target, its jobs and their shares."""

import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from hashrig.algorithm import Work
from hashrig.testing.pool.difficulty import VariableDifficulty, difficulty_of
from hashrig.testing.pool.fields import Message
from hashrig.testing.pool.records import AcceptedShare, Refusal, SentJob
from hashrig.text import printable

if TYPE_CHECKING:
    from hashrig.testing.pool.server import LocalPool

MAX_OPEN_JOBS = 64


@dataclass(frozen=True)
class OpenJob:
    sent: SentJob
    previous_block: bytes
    content: bytes = field(default_factory=lambda: os.urandom(32))
    """Stands for the block's transactions, so that no two jobs hash the same headers."""
    seen: set[tuple[bytes, int]] = field(default_factory=set)


class Miner:
    """A dialect fills in `methods`, `announce` and `submit`."""

    name: ClassVar[str]
    family: ClassVar[str]
    opening: ClassVar[tuple[str, ...]] = ()
    """The methods that a conversation in this dialect can start with."""
    submit_method: ClassVar[str] = "mining.submit"

    def __init__(self, pool: "LocalPool", send: Callable[[Message], None]) -> None:
        self.pool, self.send = pool, send
        self.extranonce = pool.next_extranonce()
        self.user: str | None = None
        self.jobs: dict[str, OpenJob] = {}
        self.set_target(pool.target)

    @classmethod
    def opens_with(cls, request: Message) -> bool:
        return request.get("method") in cls.opening

    def methods(self) -> dict[str, Callable[[Any], object]]:
        """For each method but the submit, a function from its params to its result."""
        raise NotImplementedError

    def announce(self, job: OpenJob) -> None:
        raise NotImplementedError

    def submit(self, params: Any) -> Awaitable[None]:
        """Parses a share and hands it to `judge`."""
        raise NotImplementedError

    def success(self, result: object) -> Message:
        return {"result": result, "error": None}

    def failure(self, refusal: Refusal) -> Message:
        return {"result": None, "error": [refusal.code, str(refusal), None]}

    def is_share(self, request: Message) -> bool:
        return request.get("method") == self.submit_method

    def notify(self, method: str, params: object) -> None:
        self.send({"id": None, "method": method, "params": params})

    async def handle(self, request: Message) -> None:
        share = self.is_share(request)
        if share and self.pool.faults.ignore_shares:
            self.pool.counts["unanswered"] += 1
            return
        try:
            reply = self.success(await self._take_share(request) if share else self._call(request))
        except Refusal as refusal:
            if share:
                self.pool.record_refusal(refusal)
            reply = self.failure(refusal)
        self.send({"id": request.get("id"), **reply})
        if not self.jobs:
            self.new_job(clean=True)
        self.vary_difficulty()

    def _call(self, request: Message) -> object:
        method = self.methods().get(str(request.get("method")))
        if method is None:
            raise Refusal("unknown-method")
        return method(request.get("params", []))

    async def _take_share(self, request: Message) -> bool:
        if self.user is None:
            raise Refusal("unauthorized")
        if self.pool.faults.reject_shares:
            raise Refusal("refused")
        await self.submit(request.get("params"))
        return True

    def log_in(self, user: str, password: str = "") -> bool:
        if not self.pool.admits(user, password):
            raise Refusal("unauthorized")
        self.user = user
        self.pool.logins.append(user)
        return True

    def set_target(self, target: int) -> None:
        """Binds from the next job."""
        rate = self.pool.share_rate
        self.target = target
        self._variable = VariableDifficulty(target, rate, time.monotonic()) if rate else None

    def vary_difficulty(self) -> None:
        if self._variable and self._variable.retarget(time.monotonic()):
            self.target = self._variable.target
            self.new_job(clean=False)

    def send_difficulty(self, job: OpenJob) -> None:
        earlier = [other.sent.target for other in self.jobs.values() if other is not job]
        if earlier[-1:] != [job.sent.target]:
            self.notify("mining.set_difficulty", [difficulty_of(job.sent.target, self.pool.algorithm.format)])

    def new_job(self, clean: bool) -> None:
        if self.user is None or self.pool.faults.silent:
            return
        job = OpenJob(self.pool.record_job(self.target, clean), self.pool.previous_block)
        self.jobs[job.sent.id] = job
        self.announce(job)
        for retired in list(self.jobs)[: -1 if clean else -MAX_OPEN_JOBS]:
            del self.jobs[retired]

    @property
    def newest_job(self) -> OpenJob:
        if self.user is None:
            raise Refusal("unauthorized")
        if not self.jobs:
            self.new_job(clean=True)
        return next(reversed(self.jobs.values()))

    def job_named(self, job_id: str) -> OpenJob:
        if job_id not in self.jobs:
            raise Refusal("stale")
        return self.jobs[job_id]

    def job_holding(self, content: bytes) -> OpenJob:
        return self.job_named(next((name for name, job in self.jobs.items() if job.content == content), ""))

    def require_user(self, user: str) -> None:
        if user != self.user:
            raise Refusal("unauthorized")

    async def judge(self, job: OpenJob, header: bytes, nonce: int, mix: bytes | None = None) -> None:
        arrived, work = time.time(), Work(header, job.sent.epoch, job.sent.height)
        try:
            digest = await self.pool.hash(work, nonce)
        except Exception as error:
            raise Refusal("internal", printable(repr(error))) from error
        if mix is not None and mix != digest.extra:
            raise Refusal("wrong-mix")
        if digest.value > job.sent.target:
            raise Refusal("low-difficulty")
        if (header, nonce) in job.seen:
            raise Refusal("duplicate")
        job.seen.add((header, nonce))
        self.pool.record_share(AcceptedShare(job.sent, arrived, self.user or "", work, nonce, digest))
        if self._variable:
            self._variable.count_share(job.sent.target, time.monotonic())
