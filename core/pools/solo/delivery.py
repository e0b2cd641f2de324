"""Saves each found block to disk, and then sends it until the node answers."""

import asyncio
import contextlib
import itertools
from functools import partial
from pathlib import Path

import structlog

from hashrig.pools import Context, Outcome, PoolError
from hashrig.pools.net.rpc import JsonRpc
from hashrig.pools.solo.store import BlockStore, FoundBlock, read_block
from hashrig.tasks import in_thread, in_thread_within
from hashrig.text import printable

_RETRY_SECONDS = (0.1, 0.5, 1.0)
_SAVE_SECONDS, _READ_SECONDS = 1.0, 10.0
_ERRORS_ABOUT_THE_BLOCK = (-22, -25, -26)
"""Decoding or verification failed. Any other error, such as -28 while it starts, is about the node."""
_VALID = (None, "duplicate")
_TOO_LATE = ("inconclusive", "duplicate-inconclusive", "stale-prevblk", "stale-work")


class BlockDelivery:
    def __init__(self, context: Context, rpc: JsonRpc) -> None:
        self._context, self._rpc = context, rpc
        self._store = BlockStore(f"{context.algorithm.name} {context.pool.address}")
        self._log = structlog.get_logger().bind(pool=printable(context.pool.name))
        self._handled: set[str] = set()
        """The names of the pending files that `resend` must leave alone."""
        self._listing: asyncio.Future[list[Path]] | None = None
        """A dead disk may never end a listing, so only one runs at a time."""

    async def deliver(self, block: FoundBlock) -> Outcome:
        self._handled.add(file_name := self._store.file_name(block))
        try:
            path = await in_thread_within(partial(self._store.save, block), _SAVE_SECONDS)
        except OSError as error:
            self._log.error("cannot save the found block; sending it anyway", reason=printable(error))
        else:
            self._log.info("block found", height=block.height, file=str(path))
        delays, last_reason = itertools.chain(_RETRY_SECONDS, itertools.repeat(_RETRY_SECONDS[-1])), None
        while True:
            try:
                return await self._send(block, file_name)
            except PoolError as error:
                if (reason := self._context.clean(error)) != last_reason:
                    self._log.warning("block not sent yet; retrying", height=block.height, reason=reason)
                last_reason = reason
            await asyncio.sleep(next(delays))

    async def resend(self) -> None:
        """Offer the node, once, each block that an earlier run left without an answer."""
        if self._listing is None or self._listing.done():
            self._listing = asyncio.wrap_future(in_thread(self._store.pending))
            await asyncio.wait([self._listing], timeout=_SAVE_SECONDS)
        pending = self._listing.result() if self._listing.done() else []
        for path in [path for path in pending if path.name not in self._handled]:
            try:
                block = await in_thread_within(partial(read_block, path), _READ_SECONDS)
            except (OSError, ValueError, RecursionError) as error:
                self._handled.add(path.name)
                self._log.error("cannot read a saved block", file=str(path), reason=printable(error))
                continue
            try:
                outcome = await self._send(block, path.name)
            except PoolError as error:
                if error.stage != "shares":
                    raise
                self._log.warning(
                    "saved block not sent yet", file=str(path), reason=self._context.clean(error)
                )
            else:
                why = {"reason": outcome.reason} if outcome.reason else {}
                self._log.info(f"saved block {outcome.kind}", height=block.height, **why)

    async def _send(self, block: FoundBlock, file_name: str) -> Outcome:
        """Raises PoolError if the node gave no verdict."""
        reply = await self._rpc.call("submitblock", [block.data.hex()])
        if reply.error is None:
            outcome = await self._outcome(block, reply.result)
        elif reply.code in _ERRORS_ABOUT_THE_BLOCK:
            outcome = Outcome("rejected", self._context.clean(reply.reason))
        else:
            raise PoolError("shares", f"submitblock failed: {reply.reason}")
        self._handled.add(file_name)
        # A file that cannot be renamed is only sent once more, by the next run.
        with contextlib.suppress(OSError):
            await in_thread_within(partial(self._store.settle, file_name, outcome.kind), _SAVE_SECONDS)
        return outcome

    async def _outcome(self, block: FoundBlock, answer: object) -> Outcome:
        """Some nodes accept a block that lost the race, so the node's chain decides."""
        if isinstance(answer, str):
            answer = answer.removeprefix("rejected: ")
        header = await self._header_at(block.height)
        if header == block.header.hex() or (header is None and answer in _VALID):
            return Outcome("accepted")
        if answer in _VALID + _TOO_LATE:
            return Outcome("rejected", f"stale: the node has another block {block.height}", stale=True)
        if answer == "high-hash":
            reason = f"high-hash; is {self._context.algorithm.name} this chain's algorithm?"
            return Outcome("rejected", reason, cause="low_difficulty")
        return Outcome("rejected", self._context.clean(answer))

    async def _header_at(self, height: int) -> str | None:
        """The header, if the node gives it. Chains differ in their block ids, but not in their headers."""
        with contextlib.suppress(PoolError):
            block_id = (await self._rpc.call("getblockhash", [height])).required("getblockhash")
            header = (await self._rpc.call("getblockheader", [block_id, False])).result
            return header if isinstance(header, str) else None
        return None
