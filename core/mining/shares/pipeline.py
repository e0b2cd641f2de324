"""Takes each hit through the host's check to the pool, and enters the outcome in the ledger."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

import structlog

from hashrig.algorithm.evidence import Hit
from hashrig.mining.assignment import Assignment
from hashrig.mining.messages import Hash
from hashrig.mining.shares.checker import Checker, CheckFailed
from hashrig.mining.shares.ledger import ShareLedger, ShareRecord
from hashrig.pools.protocol.job import Outcome, Share
from hashrig.tasks import Background

log = structlog.get_logger()

CAPACITY = 2048
"""Hits that may be on their way at once."""
_PROBE_CAPACITY = 128
_OVERLOADED = Outcome(
    "dropped", "too many shares are waiting; ask the pool for a higher difficulty", cause="overload"
)
_STOPPED = Outcome("dropped", "hashrig stopped before the share was answered", cause="unanswered")
_OVERLOAD_LOG_INTERVAL = 10.0


@dataclass(frozen=True)
class Candidate:
    device: str
    assignment: Assignment
    roll: int
    version: int
    hit: Hit

    @property
    def claims_share(self) -> bool:
        """False for a hit that the kernel reported only so that the host can test the card."""
        return self.hit.claims(self.assignment.job.target)


class SharePipeline:
    def __init__(
        self, checker: Checker, submit: Callable[[Share], Awaitable[Outcome]], ledger: ShareLedger
    ) -> None:
        self._checker, self._submit, self.ledger = checker, submit, ledger
        self.under_way = Background()
        self._next_overload_log = 0.0

    def take(self, candidate: Candidate, checked: Callable[[str | None], None]) -> None:
        """`checked` is told how the card's hash differs from the host's, or None if it was right."""
        if len(self.under_way) < (CAPACITY if candidate.claims_share else _PROBE_CAPACITY):
            self.under_way.start(self._follow(candidate, checked))
        else:
            self._drop_unchecked(candidate, _OVERLOADED)

    async def _follow(self, candidate: Candidate, checked: Callable[[str | None], None]) -> None:
        job, hit = candidate.assignment.job, candidate.hit
        work = replace(job.work(candidate.roll, candidate.version), solution=hit.work.solution)
        try:
            digest = await self._checker.hash(Hash(candidate.assignment.kernel.algorithm, work, hit.nonce))
        except CheckFailed as error:
            self._drop_unchecked(candidate, Outcome("dropped", str(error)))
            return
        except asyncio.CancelledError:
            self._drop_unchecked(candidate, _STOPPED)
            raise
        right = hit.agrees_with(digest)
        checked(None if right else hit.mismatch(digest))
        if right and digest.meets(job.target):
            record, outcome = self._found(candidate), _STOPPED
            try:
                outcome = await self._submit(Share(job, candidate.roll, candidate.version, hit.nonce, digest))
            finally:
                self._settle(candidate, record, outcome)

    def _drop_unchecked(self, candidate: Candidate, outcome: Outcome) -> None:
        if candidate.claims_share:
            self._settle(candidate, self._found(candidate), outcome)

    def _found(self, candidate: Candidate) -> ShareRecord:
        assignment, job = candidate.assignment, candidate.assignment.job
        pool = self.ledger.labels[job.origin], assignment.pool_name
        hashes = assignment.kernel.algorithm.load().format.hashes_per_share(job.target)
        record = ShareRecord(candidate.device, *pool, assignment.algorithm, job.difficulty, hashes)
        self.ledger.found(record)
        return record

    def _settle(self, candidate: Candidate, record: ShareRecord, outcome: Outcome) -> None:
        self.ledger.settle(record, outcome)
        about = log.bind(device=record.device, pool=record.pool_name, job=candidate.assignment.job.id)
        if outcome.kind == "accepted":
            difficulty, latency = float(f"{record.difficulty:.5g}"), round(outcome.latency or 0.0, 4)
            about.info("share accepted", difficulty=difficulty, latency=latency, routine=True)
        elif outcome is _STOPPED or outcome.stale:
            about.info(f"share {outcome.kind}", reason=outcome.reason, routine=True)
        elif outcome is not _OVERLOADED:
            tally = f"shares {outcome.kind}", f"{record.pool} {outcome.cause}"
            about.warning(f"share {outcome.kind}", reason=outcome.reason, tally=tally)
        elif (now := time.monotonic()) >= self._next_overload_log:
            self._next_overload_log = now + _OVERLOAD_LOG_INTERVAL
            about.warning("shares are being dropped", reason=outcome.reason)
