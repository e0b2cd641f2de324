"""The pool's side of one miner's session, in any dialect: its login, target, jobs and shares."""

import os
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from hashrig.algorithm import INVALID, Algorithm, Digest, Work
from hashrig.testing.pool import fields
from hashrig.testing.pool.difficulty import VariableDifficulty, difficulty_of, starting_target
from hashrig.testing.pool.fields import Message
from hashrig.testing.pool.records import AcceptedShare, Refusal, SentJob
from hashrig.text import printable

if TYPE_CHECKING:
    from hashrig.testing.pool.server import LocalPool

MAX_OPEN_JOBS = 64


@dataclass(frozen=True)
class OpenJob:
    """A job for which the pool still takes shares."""

    sent: SentJob
    target: int
    """The target as the dialect sends it. `sent.target` holds its top 256 bits."""
    previous_block: bytes
    content: bytes = field(default_factory=lambda: os.urandom(32))
    """These bytes stand for the block's transactions, so that no two jobs hash the same headers."""
    seen: set[tuple[bytes, int, int]] = field(default_factory=set)


class PoolSession:
    """A subclass implements `methods`, `announce` and `submit`."""

    opening: ClassVar[tuple[str, ...]] = ()
    """The methods that a session in this dialect can start with. If it is empty, any can."""
    submit_method: ClassVar[str] = "mining.submit"
    max_line_bytes: ClassVar[int] = 16384
    target_bits: ClassVar[int] = 256
    """The width of the dialect's targets, which is 256 or more."""
    http_headers: ClassVar[Mapping[str, str]] = {}

    def __init__(self, pool: "LocalPool", send: Callable[[Message], None]) -> None:
        self.pool, self.send = pool, send
        self.extranonce = pool.next_extranonce()
        self.user: str | None = None
        self.jobs: dict[str, OpenJob] = {}
        self.set_target(pool.target)

    @classmethod
    def opens_with(cls, request: Message) -> bool:
        return not cls.opening or request.get("method") in cls.opening

    @classmethod
    def starting_target(cls, algorithm: Algorithm) -> int:
        """A 256-bit target at which a CPU finds about a share a second."""
        return starting_target(algorithm)

    def methods(self) -> dict[str, Callable[[Any], object]]:
        """For each method but the submit, a function from its params to its result."""
        raise NotImplementedError

    def announce(self, job: OpenJob) -> None:
        """Send the miner a new job."""
        raise NotImplementedError

    def submit(self, params: Any) -> Awaitable[None]:
        """Read a share and hand it to `check_share`."""
        raise NotImplementedError

    def success(self, result: object) -> Message:
        return {"result": result, "error": None}

    def failure(self, refusal: Refusal) -> Message:
        return refusal.stratum_reply()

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
        except Exception as error:
            refusal = error if isinstance(error, Refusal) else Refusal("internal", printable(repr(error)))
            if share:
                self.pool.record_refusal(refusal)
            reply = self.failure(refusal) | ({"id": 999} if self.pool.faults.wrong_ids else {})
        self.send({"id": request.get("id"), **reply})
        if not self.jobs:
            self.new_job(clean=True)
        self.vary_difficulty()

    def _call(self, request: Message) -> object:
        method = self.methods().get(str(request.get("method")))
        if method is None:
            self.pool.unknown_methods += 1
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

    def take_rate(self, params: Any) -> bool:
        """Record a hash rate report, whose first param is the rate in hex."""
        self.pool.rates[self.user or ""] = int(fields.texts(params, 2)[0], 16)
        return True

    def set_target(self, target: int) -> None:
        """The target applies from the next job."""
        rate = self.pool.share_rate
        self.target = target
        self._variable = VariableDifficulty(target, rate, time.monotonic()) if rate else None

    def vary_difficulty(self) -> None:
        if self._variable and self._variable.retarget(time.monotonic()):
            self.target = self._variable.target
            self.new_job(clean=False)

    def job_target(self, target: int) -> int:
        """A job's target in `target_bits` bits, given the 256-bit one that the pool aims at."""
        return (target + 1 << self.target_bits - 256) - 1

    def difficulty(self, job: OpenJob) -> float:
        return difficulty_of(job.sent.target, self.pool.algorithm.format)

    def seed(self, job: OpenJob) -> bytes:
        """The seed of the job's epoch."""
        dataset = self.pool.algorithm.dataset
        return dataset.epoch(job.sent.epoch).seed if dataset else bytes(32)

    def new_job(self, clean: bool) -> None:
        if self.user is None or self.pool.faults.silent:
            return
        target = self.job_target(self.target)
        sent = self.pool.record_job(target >> self.target_bits - 256, clean)
        job = OpenJob(sent, target, self.pool.previous_block)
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

    def job_with_content(self, content: bytes) -> OpenJob:
        return self.job_named(next((name for name, job in self.jobs.items() if job.content == content), ""))

    def require_user(self, user: str) -> None:
        if user != self.user:
            raise Refusal("unauthorized")

    def verify_proof(self, work: Work, nonce: int, proof: bytes) -> Digest:
        """The digest that a proof shows. Raises ValueError if it is invalid. It runs on another thread."""
        raise NotImplementedError

    def meets_target(self, job: OpenJob, digest: Digest) -> bool:
        return digest.meets(job.sent.target)

    async def check_share(
        self,
        job: OpenJob,
        header: bytes,
        nonce: int = 0,
        mix: bytes | None = None,
        *,
        proof: bytes | None = None,
        solution: bytes = b"",
    ) -> None:
        """Hash the share, or verify its proof, and credit it. Raises Refusal."""
        arrived, work = time.time(), Work(header, job.sent.epoch, job.sent.height, solution)
        if proof is None:
            digest = await self.pool.hash(work, nonce)
        else:
            try:
                digest = await self.pool.verify(self.verify_proof, work, nonce, proof)
            except ValueError as error:
                raise Refusal("invalid-proof", printable(error)) from None
        if digest == INVALID:
            raise Refusal("invalid-proof")
        if mix is not None and mix != digest.extra:
            raise Refusal("wrong-mix")
        if not self.meets_target(job, digest):
            raise Refusal("low-difficulty")
        if (header, nonce, digest.value) in job.seen:
            raise Refusal("duplicate")
        job.seen.add((header, nonce, digest.value))
        self.pool.record_share(AcceptedShare(job.sent, arrived, self.user or "", work, nonce, digest))
        if self._variable:
            self._variable.count_share(job.sent.target, time.monotonic())
