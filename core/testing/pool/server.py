"""The local pool's options, its made-up chain, and its record of jobs and shares."""

import asyncio
import contextlib
import itertools
import math
import os
import time
from collections import Counter
from collections.abc import Callable, Mapping
from ssl import SSLContext
from typing import TYPE_CHECKING, Self

from hashrig.algorithm import Algorithm, Digest, Work
from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.registry import installed_plugins
from hashrig.algorithm.work import MAX_TARGET
from hashrig.errors import HashrigError
from hashrig.pools import Dialect
from hashrig.testing.pool.dialects import pool_side_of, served_dialects
from hashrig.testing.pool.difficulty import target_of
from hashrig.testing.pool.hashing import HashThread, Judge
from hashrig.testing.pool.lines import LineListener
from hashrig.testing.pool.records import AcceptedShare, Faults, Refusal, SentJob
from hashrig.testing.pool.session import PoolSession
from hashrig.text import printable

if TYPE_CHECKING:
    from hashrig.testing.pool.web import WebListener

_TICK = 0.05
_HISTORY = 100_000


class LocalPool:
    """`async with LocalPool("sha256d") as pool:`, then point a miner at `pool.url`.

    With neither `difficulty` nor `target`, difficulty varies to give each miner a share a second.
    docs/local-pool.md describes every option.
    """

    def __init__(
        self,
        algorithm: Algorithm | str,
        *,
        settings: Mapping[str, object] | None = None,
        dialect: Dialect | str | None = None,
        host: str = "127.0.0.1",
        port: int = 0,
        tls: SSLContext | None = None,
        user: str | None = None,
        password: str | None = None,
        difficulty: float | None = None,
        target: int | None = None,
        share_rate: float | None = None,
        job_interval: float = 30,
        clean_jobs: bool = False,
        block_interval: float | None = None,
        epoch: int = 0,
        height: int | None = None,
        extranonce2_size: int = 4,
        merkle_branches: int = 3,
        version_mask: int = 0x1FFFE000,
        judge: Judge | None = None,
        on_share: Callable[[AcceptedShare | str], None] = lambda _: None,
    ) -> None:
        if isinstance(algorithm, str):
            algorithm = installed_plugins().algorithm(algorithm, settings)
        elif settings and algorithm.settings:
            algorithm = algorithm.settings.apply(algorithm.settings.model.model_validate(settings))
        _require_between("port", port, 0, 65535)
        _require_between("the job interval", job_interval, _TICK, math.inf)
        _require_between("the extranonce2 size", extranonce2_size, 0, 32)
        _require_between("the number of merkle branches", merkle_branches, 0, 255)
        if share_rate is not None:
            _require_between("the share rate", share_rate, 0.001, 1000)
        if block_interval is not None:
            _require_between("the block interval", block_interval, _TICK, math.inf)
        if epoch and height is not None:
            raise HashrigError("give an epoch or a height, not both")
        self.algorithm, self.host, self.port = algorithm, host, port
        dialects = served_dialects(algorithm, dialect)
        self.dialect = dialects[0].name if len(dialects) == 1 else None
        """The name of the dialect, unless the pool serves several."""
        self._sides = [pool_side_of(served) for served in dialects]
        self.target = self._target(difficulty, target)
        self.share_rate = share_rate or (1.0 if difficulty is None and target is None else None)
        if block_interval is None and algorithm.dataset and algorithm.dataset.for_each_block:
            block_interval = algorithm.dataset.epoch_seconds
        self.job_interval, self.clean_jobs, self.block_interval = job_interval, clean_jobs, block_interval
        self.extranonce2_size, self.merkle_branches = extranonce2_size, merkle_branches
        self.version_mask = version_mask
        self.previous_block = os.urandom(32)
        self._height = 0
        self._enter_epoch(epoch)
        if height is not None:
            self._enter_height(height)

        self.faults = Faults()
        self.counts: Counter[str] = Counter()
        self.jobs: list[SentJob] = []
        self.shares: list[AcceptedShare] = []
        self.logins: list[str] = []
        self.connections = self.unknown_methods = 0
        self.rates: dict[str, int] = {}
        """The hash rate that each user last reported."""
        self.miners: set[PoolSession] = set()

        self._tls, self._user, self._password, self._on_share = tls, user, password, on_share
        self._judge, self._hash = judge, judge or HostHasher(algorithm).hash
        self._job_ids, self._extranonces = itertools.count(1), itertools.count(0xA1)
        self._listener = self._listener_for(dialects[0].http)

    async def __aenter__(self) -> Self:
        try:
            self.port = await self._listener.start(self.host, self.port, self._tls)
        except (OSError, UnicodeError) as error:
            raise HashrigError(f"cannot listen on {printable(self.host)}:{self.port}: {error}") from error
        self._thread = HashThread()
        self._warm_up()
        self._clock = asyncio.create_task(self._run_timers())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._clock.cancel()
        await self._listener.close()
        self._thread.close()

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self._listener.schemes[self._tls is not None]}://{host}:{self.port}"

    @property
    def accepted(self) -> int:
        return self.counts["accepted"]

    @property
    def rejected(self) -> int:
        return self.counts.total() - self.accepted - self.counts["unanswered"]

    def new_job(self, clean: bool = True) -> None:
        """Send every miner a job. A clean one starts a new block, and makes all earlier jobs stale."""
        if clean:
            self._count_block()
        self._send_jobs(clean)

    def _send_jobs(self, clean: bool) -> None:
        if clean:
            self.previous_block = os.urandom(32)
        for miner in list(self.miners):
            miner.new_job(clean)
        self._listener.work_changed()

    def set_epoch(self, epoch: int, clean: bool = True) -> None:
        self._enter_epoch(epoch)
        self._warm_up()
        self._send_jobs(clean)

    def set_height(self, height: int) -> None:
        """Send a clean job for this block, in the epoch that it belongs to."""
        self._enter_height(height)
        self._send_jobs(clean=True)
        self._warm_up()

    def set_difficulty(self, difficulty: float | None = None, *, target: int | None = None) -> None:
        """Send a job at this difficulty. Earlier jobs stay valid at theirs."""
        self.target = self._target(difficulty, target)
        for miner in self.miners:
            miner.set_target(self.target)
        self.new_job(clean=False)

    def drop_connections(self) -> None:
        self._listener.drop_connections()

    def redirect(self, port: int | None = None) -> None:
        """Ask every miner on a TCP connection to reconnect, to this port or the same."""
        for miner in self.miners if isinstance(self._listener, LineListener) else ():
            miner.notify("client.reconnect", [None, port])

    # What the dialects ask of the pool.

    def admits(self, user: str, password: str) -> bool:
        return (
            self._user in (None, user)
            and self._password in (None, password)
            and not self.faults.refuse_logins
        )

    def next_extranonce(self) -> str:
        return f"{next(self._extranonces) % 0x10000:04x}"

    async def hash(self, work: Work, nonce: int) -> Digest:
        return await asyncio.wrap_future(self._thread.submit(lambda: self._hash(work, nonce)))

    async def verify(self, verifier: Judge, work: Work, nonce: int, proof: bytes) -> Digest:
        judge = self._judge or verifier
        return await asyncio.wrap_future(self._thread.submit(lambda: judge(work, nonce, proof)))

    def record_job(self, target: int, clean: bool) -> SentJob:
        job = SentJob(f"{next(self._job_ids):x}", time.time(), target, clean, self.epoch, self._height)
        self.jobs.append(job)
        del self.jobs[:-_HISTORY]
        return job

    def record_share(self, share: AcceptedShare) -> None:
        self.counts["accepted"] += 1
        self.shares.append(share)
        del self.shares[:-_HISTORY]
        self._on_share(share)

    def record_refusal(self, refusal: Refusal) -> None:
        self.counts[refusal.outcome] += 1
        self._on_share(str(refusal))

    def _count_block(self) -> None:
        """The height wraps round within its epoch, unless every block has its own."""
        dataset, height = self.algorithm.dataset, self._height + 1
        if dataset and dataset.for_each_block:
            with contextlib.suppress(HashrigError):
                self._enter_height(height)
        else:
            self._height = (
                height - dataset.epoch_blocks if dataset and not height % dataset.epoch_blocks else height
            )

    def _enter_height(self, height: int) -> None:
        _require_between("the height", height, 0, 2**32 - 1)
        dataset = self.algorithm.dataset
        self._enter_epoch(dataset.epoch_at(height) if dataset else 0)
        self._height = height

    def _enter_epoch(self, epoch: int) -> None:
        _require_between("the epoch", epoch, 0, math.inf)
        if dataset := self.algorithm.dataset:
            try:
                dataset.epoch(epoch)
            except ValueError as error:
                raise HashrigError(str(error)) from error
        elif epoch:
            raise HashrigError(f"{self.algorithm.name} has no epochs")
        self.epoch = epoch
        self._height = epoch * dataset.epoch_blocks + (not dataset.for_each_block) if dataset else 1

    def _warm_up(self) -> None:
        """Compile the checker and build its cache before the first share. The result is not used."""
        work = Work(bytes(self.algorithm.format.header_bytes), self.epoch, self._height)
        self._thread.submit(lambda: self._hash(work, 0))

    def _target(self, difficulty: float | None, target: int | None) -> int:
        if difficulty is not None and target is not None:
            raise HashrigError("give a difficulty or a target, not both")
        if difficulty is not None:
            _require_between("the difficulty", difficulty, 1e-30, 1e30)
            return target_of(difficulty, self.algorithm.format)
        if target is not None and not 0 < target <= MAX_TARGET:
            raise HashrigError("the target must be above 0 and fit 256 bits")
        return target or self._sides[0].starting_target(self.algorithm)

    def _listener_for(self, http: bool) -> "LineListener | WebListener":
        if not http:
            return LineListener(self, self._sides)
        from hashrig.testing.pool.web import WebListener  # aiohttp would slow down `hashrig --help`.

        return WebListener(self, self._sides[0])

    def _next_block(self) -> None:
        try:
            self.set_height(self._height + 1)
        except HashrigError:  # The algorithm has no later epoch.
            self.new_job()

    async def _run_timers(self) -> None:
        last_job = last_block = time.monotonic()
        while True:
            await asyncio.sleep(_TICK)
            now = time.monotonic()
            if self.block_interval and now - last_block >= self.block_interval:
                last_job = last_block = now
                self._next_block()
            elif now - last_job >= self.job_interval:
                last_job = now
                self.new_job(self.clean_jobs)
            for miner in list(self.miners):
                miner.vary_difficulty()


def _require_between(what: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise HashrigError(f"{what} must be {allowed}, not {value}")
