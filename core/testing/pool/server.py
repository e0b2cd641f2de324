"""The pool itself: its options, its chain, and its record of what happened."""

import asyncio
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
from hashrig.algorithm.registry import Registry
from hashrig.algorithm.work import MAX_TARGET
from hashrig.errors import HashrigError
from hashrig.testing.pool.bitcoin import Getwork, Stratum
from hashrig.testing.pool.difficulty import starting_target, target_of
from hashrig.testing.pool.ethereum import (
    EthereumStratum1,
    EthereumStratum2,
    EthGetwork,
    EthProxy,
    PlainStratum,
)
from hashrig.testing.pool.judging import Judge, JudgeThread
from hashrig.testing.pool.kawpow import KawpowStratum
from hashrig.testing.pool.lines import LineListener
from hashrig.testing.pool.miner import Miner
from hashrig.testing.pool.records import AcceptedShare, Faults, Refusal, SentJob
from hashrig.text import printable, suggestion

if TYPE_CHECKING:
    from hashrig.testing.pool.web import WebListener

_OVER_LINES = (Stratum, EthereumStratum2, EthereumStratum1, EthProxy, PlainStratum, KawpowStratum)
_OVER_HTTP = (Getwork, EthGetwork)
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
        dialect: str | None = None,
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
        epoch: int = 0,
        extranonce2_size: int = 4,
        merkle_branches: int = 3,
        version_mask: int = 0x1FFFE000,
        judge: Judge | None = None,
        on_share: Callable[[AcceptedShare | str], None] = lambda _: None,
    ) -> None:
        if isinstance(algorithm, str):
            algorithm = Registry().algorithm(algorithm, settings)
        elif settings and algorithm.settings:
            algorithm = algorithm.settings.apply(algorithm.settings.model.model_validate(settings))
        _require_between("port", port, 0, 65535)
        _require_between("the job interval", job_interval, _TICK, math.inf)
        _require_between("the extranonce2 size", extranonce2_size, 0, 32)
        _require_between("the number of merkle branches", merkle_branches, 0, 255)
        if share_rate is not None:
            _require_between("the share rate", share_rate, 0.001, 1000)
        self.algorithm, self.host, self.port = algorithm, host, port
        self.target = self._target(difficulty, target)
        self.share_rate = share_rate or (1.0 if difficulty is None and target is None else None)
        self.job_interval, self.clean_jobs = job_interval, clean_jobs
        self.extranonce2_size, self.merkle_branches = extranonce2_size, merkle_branches
        self.version_mask = version_mask
        self.previous_block = os.urandom(32)
        self._enter_epoch(epoch)

        self.faults = Faults()
        self.counts: Counter[str] = Counter()
        self.jobs: list[SentJob] = []
        self.shares: list[AcceptedShare] = []
        self.logins: list[str] = []
        self.connections = 0
        self.miners: set[Miner] = set()

        self._tls, self._user, self._password, self._on_share = tls, user, password, on_share
        self._judge = judge or HostHasher(algorithm).hash
        self._job_ids, self._extranonces = itertools.count(1), itertools.count(0xA1)
        self._listener = self._listener_for(dialect)

    async def __aenter__(self) -> Self:
        try:
            self.port = await self._listener.start(self.host, self.port, self._tls)
        except (OSError, UnicodeError) as error:
            raise HashrigError(f"cannot listen on {printable(self.host)}:{self.port}: {error}") from error
        self._thread = JudgeThread(self._judge)
        self._warm_up()
        self._clock = asyncio.create_task(self._keep_time())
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
            self.previous_block = os.urandom(32)
            self._blocks += 1
        for miner in list(self.miners):
            miner.new_job(clean)
        self._listener.work_changed()

    def set_epoch(self, epoch: int, clean: bool = True) -> None:
        self._enter_epoch(epoch)
        self._warm_up()
        self.new_job(clean)

    def set_height(self, height: int) -> None:
        """Send a clean job for this block, in the epoch that it belongs to."""
        _require_between("the height", height, 0, 2**32 - 1)
        dataset = self.algorithm.dataset
        epoch, block = divmod(height, dataset.epoch_blocks) if dataset else (0, height)
        self._enter_epoch(epoch)
        self._blocks = block - 1
        self.new_job()
        self._warm_up()

    def set_difficulty(self, difficulty: float | None = None, *, target: int | None = None) -> None:
        """Send a job at this difficulty. Earlier jobs stay valid at theirs."""
        self.target = self._target(difficulty, target)
        for miner in self.miners:
            miner.set_target(self.target)
        self.new_job(clean=False)

    def drop_connections(self) -> None:
        self._listener.drop_connections()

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
        return await self._thread.hash(work, nonce)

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

    @property
    def _height(self) -> int:
        dataset = self.algorithm.dataset
        if dataset is None:
            return self._blocks
        return self.epoch * dataset.epoch_blocks + self._blocks % dataset.epoch_blocks

    def _enter_epoch(self, epoch: int) -> None:
        _require_between("the epoch", epoch, 0, math.inf)
        if self.algorithm.dataset:
            try:
                self.algorithm.dataset.epoch(epoch)
            except ValueError as error:
                raise HashrigError(str(error)) from error
        elif epoch:
            raise HashrigError(f"{self.algorithm.name} has no epochs")
        self.epoch, self._blocks = epoch, 1

    def _warm_up(self) -> None:
        self._thread.warm_up(Work(bytes(self.algorithm.format.header_bytes), self.epoch, self._height))

    def _target(self, difficulty: float | None, target: int | None) -> int:
        if difficulty is not None and target is not None:
            raise HashrigError("give a difficulty or a target, not both")
        if difficulty is not None:
            _require_between("the difficulty", difficulty, 1e-30, 1e30)
            return target_of(difficulty, self.algorithm.format)
        if target is not None and not 0 < target <= MAX_TARGET:
            raise HashrigError("the target must be above 0 and fit 256 bits")
        return target or starting_target(self.algorithm)

    def _listener_for(self, name: str | None) -> "LineListener | WebListener":
        family = self.algorithm.format.family
        dialects = {d.name: d for d in (*_OVER_LINES, *_OVER_HTTP) if d.family == family}
        if not dialects:
            raise HashrigError(f"the local pool cannot serve {self.algorithm.name}: its work is '{family}'")
        if name is None:
            return LineListener(self, [d for d in dialects.values() if d in _OVER_LINES])
        dialect = dialects.get(name.lower())
        if dialect is None:
            raise HashrigError(
                f"no dialect '{printable(name)}' serves {self.algorithm.name}; {suggestion(name, dialects)}"
            )
        if dialect in _OVER_LINES:
            return LineListener(self, [dialect])
        from hashrig.testing.pool.web import WebListener  # aiohttp would slow down `hashrig --help`.

        return WebListener(self, dialect)

    async def _keep_time(self) -> None:
        last_job = time.monotonic()
        while True:
            await asyncio.sleep(_TICK)
            if time.monotonic() - last_job >= self.job_interval:
                last_job = time.monotonic()
                self.new_job(self.clean_jobs)
            for miner in list(self.miners):
                miner.vary_difficulty()


def _require_between(what: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise HashrigError(f"{what} must be {allowed}, not {value}")
