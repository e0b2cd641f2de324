"""The getblocktemplate dialect: follows the node's tip, and turns shares into blocks."""

import asyncio
import itertools
import os
from dataclasses import dataclass, field, replace

from hashrig.algorithm.record import Algorithm
from hashrig.pools import (
    Alive,
    Context,
    Emit,
    Job,
    LoggedIn,
    NewJob,
    Notice,
    Outcome,
    PoolError,
    Share,
    fields,
)
from hashrig.pools.net.rpc import JsonRpc
from hashrig.pools.solo.block import RULES, Candidate, Payout, read_template
from hashrig.pools.solo.delivery import BlockDelivery
from hashrig.pools.solo.store import FoundBlock
from hashrig.tasks import race, sleep_unless

POLL_SECONDS = 1.0
REFRESH_SECONDS = 10
"""How often new transactions and a new time are taken in while the tip stands."""
LONG_POLL_SECONDS = 3600.0
CANDIDATES_KEPT = 32
EASIEST_TARGET = 2**242
"""On regtest every second hash solves a block, which would overload the checker. Real chains are harder."""
_QUICK_HASH_OPS, _MOST_EASING = 2000, 64
_INCONCLUSIVE = ("inconclusive", "duplicate", "prevblk", "high-hash")


def easiest_target(algorithm: Algorithm) -> int:
    """A slow hash gets an easier target, so that a CPU still finds blocks on regtest."""
    slowness = algorithm.cost.logic_ops // _QUICK_HASH_OPS if algorithm.cost else 1
    return EASIEST_TARGET * max(1, min(slowness, _MOST_EASING))


@dataclass
class _Tip:
    """Of the blocks with one parent only one can count, so they go to the node one at a time."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    solved: bool = False


class SoloSource:
    def __init__(self, context: Context, rpc: JsonRpc) -> None:
        self._context, self._rpc = context, rpc
        self._delivery = BlockDelivery(context, rpc)
        self._numbers = itertools.count()
        self._candidates: dict[object, tuple[Candidate, _Tip]] = {}
        self._tip = _Tip()
        self._poll_now = asyncio.Event()
        self._long_polling = False

    async def run(self, emit: Emit) -> None:
        await self._delivery.resend()
        self._payout = await self._check_payout()
        emit(LoggedIn())
        self._offer(await self._first_candidate(), emit, clean=True)
        await race(self._poll(emit), self._long_poll(emit))

    async def submit(self, share: Share) -> Outcome:
        if share.job.reference not in self._candidates:
            return Outcome("dropped", f"its template is more than {CANDIDATES_KEPT} jobs old", stale=True)
        candidate, tip = self._candidates[share.job.reference]
        async with tip.lock:
            if tip.solved:
                return Outcome("dropped", f"block {candidate.height} is already found", stale=True)
            block = FoundBlock(candidate.height, candidate.block(share.roll, share.version, share.nonce))
            outcome = await self._delivery.deliver(block)
            tip.solved = outcome.kind == "accepted" or outcome.stale
        if tip.solved:
            # Should the node come back to this parent, the jobs from then on must count again.
            self._tip = _Tip() if tip is self._tip else self._tip
            self._poll_now.set()
        return outcome

    async def _check_payout(self) -> Payout:
        pool, work_format = self._context.pool, self._context.format
        answer = (await self._rpc.call("validateaddress", [pool.payout_address])).required("validateaddress")
        if not isinstance(answer, dict) or answer.get("isvalid") is not True:
            raise PoolError(
                "login", f"the node says that payout_address {pool.payout_address} is not valid on its chain"
            )
        try:
            script = fields.octets(answer.get("scriptPubKey"), "scriptPubKey")
        except ValueError:
            script = b""
        if not script:
            raise PoolError(
                "login", f"the node gives no script that pays payout_address {pool.payout_address}"
            )
        return Payout(script, work_format.coinbase_hash, pool.version_rolling and work_format.version_rolling)

    async def _fetch(self, long_poll_id: str | None = None) -> Candidate:
        request: dict[str, object] = {"rules": list(RULES), "capabilities": ["coinbasevalue", "longpoll"]}
        if long_poll_id:
            request["longpollid"] = long_poll_id
        reply = await self._rpc.call(
            "getblocktemplate", [request], LONG_POLL_SECONDS if long_poll_id else None
        )
        try:
            return read_template(reply.required("getblocktemplate"), self._payout, salt=os.urandom(8))
        except ValueError as error:
            raise PoolError("job", f"cannot use the node's block template: {error}") from None

    async def _first_candidate(self) -> Candidate:
        """Have the node check all but the proof of work, before any power is spent."""
        first = await self._fetch()
        if (fault := await self._propose(first)) is None:
            return first
        self._payout = replace(self._payout, segwit=not first.segwit)
        second = await self._fetch()
        if second.segwit != first.segwit and await self._propose(second) is None:
            return second
        hint = "; check algorithm and coinbase_hash" if "mrklroot" in fault else ""
        raise PoolError("job", f"the node would refuse our blocks: {fault}{hint}")

    async def _propose(self, candidate: Candidate) -> str | None:
        """The fault that the node finds in the block, if any."""
        block = candidate.block(0, candidate.headers.versions - 1, 0)
        request = {"mode": "proposal", "data": block.hex(), "rules": list(RULES)}
        fault = (await self._rpc.call("getblocktemplate", [request])).result
        return fault if isinstance(fault, str) and not any(word in fault for word in _INCONCLUSIVE) else None

    def _offer(self, candidate: Candidate, emit: Emit, clean: bool) -> None:
        if clean:
            self._tip = _Tip()
        number, target = next(self._numbers), min(candidate.target, easiest_target(self._context.algorithm))
        self._current, self._candidates[number] = candidate, (candidate, self._tip)
        self._candidates.pop(number - CANDIDATES_KEPT, None)
        job = Job(
            f"{candidate.height}.{number}",
            candidate.headers,
            target,
            clean=clean,
            height=candidate.height,
            difficulty=self._context.difficulty(target),
            reference=number,
        )
        emit(NewJob(job))

    async def _poll(self, emit: Emit) -> None:
        while True:
            seconds = REFRESH_SECONDS if self._long_polling else POLL_SECONDS
            await sleep_unless(self._poll_now, min(seconds, self._context.pool.timeout / 4))
            await self._delivery.resend()
            old = self._current
            new = await self._fetch()
            emit(Alive())
            if self._current is not old:  # A long poll came back meanwhile, and either may be the newer.
                self._poll_now.set()
            elif new.headers.previous != old.headers.previous:
                self._offer(new, emit, clean=True)
            elif new.target != old.target or abs(new.headers.time - old.headers.time) >= REFRESH_SECONDS:
                self._offer(new, emit, clean=False)

    async def _long_poll(self, emit: Emit) -> None:
        """One request stays open throughout: a node keeps a thread for each, even for an abandoned one."""
        long_poll_id, failures = self._current.long_poll_id, 0
        while long_poll_id:
            self._long_polling = not failures
            try:
                new = await self._fetch(long_poll_id)
            except PoolError as error:
                if not failures:
                    emit(Notice(f"long polling failed: {self._context.clean(error)}"))
                failures += 1
                long_poll_id = self._current.long_poll_id
            else:
                long_poll_id, failures = new.long_poll_id, 0
                if new.height > self._current.height:
                    self._offer(new, emit, clean=True)
                    continue
            self._poll_now.set()
            await asyncio.sleep(min(POLL_SECONDS * (1 + failures), 30))
        self._long_polling = False
        await asyncio.Event().wait()
