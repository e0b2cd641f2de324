"""Takes found blocks to the node: to disk first, then again and again until the node answers."""

import asyncio
import contextlib
import itertools
from pathlib import Path

import structlog

from hashrig.pools.context import Context
from hashrig.pools.events import PoolError
from hashrig.pools.job import Outcome
from hashrig.pools.rpc import JsonRpc
from hashrig.pools.solo.store import BlockStore, FoundBlock, read_block
from hashrig.text import printable

_RETRY_SECONDS = (0.1, 0.5, 1.0)
_ERRORS_ABOUT_THE_BLOCK = (-22, -25, -26)
"""Decoding or verification failed. Any other error, such as -28 while it starts, is about the node."""
_VALID = (None, "duplicate")
_TOO_LATE = ("inconclusive", "duplicate-inconclusive", "stale-prevblk", "stale-work")


class Courier:
    def __init__(self, context: Context, rpc: JsonRpc) -> None:
        self._context, self._rpc = context, rpc
        self._store = BlockStore(f"{context.algorithm.name} {context.pool.address}")
        self._log = structlog.get_logger().bind(pool=printable(context.pool.name))
        self._taken: set[Path] = set()
        """Pending files that `resend` must leave alone."""

    async def deliver(self, block: FoundBlock) -> Outcome:
        path = self._store.path(block)
        self._taken.add(path)
        try:
            await asyncio.to_thread(self._store.save, block)
        except OSError as error:
            self._log.error("cannot save the found block; sending it anyway", reason=printable(error))
        else:
            self._log.info("block found", height=block.height, file=str(path))
        delays, last_reason = itertools.chain(_RETRY_SECONDS, itertools.repeat(_RETRY_SECONDS[-1])), None
        while True:
            try:
                return await self._send(block, path)
            except PoolError as error:
                if (reason := self._context.clean(error)) != last_reason:
                    self._log.warning("block not sent yet; retrying", height=block.height, reason=reason)
                last_reason = reason
            await asyncio.sleep(next(delays))

    async def resend(self) -> None:
        """Offer the node, once, each block that an earlier run left without an answer."""
        for path in [path for path in self._store.pending() if path not in self._taken]:
            try:
                block = await asyncio.to_thread(read_block, path)
            except (OSError, ValueError, RecursionError) as error:
                self._taken.add(path)
                self._log.error("cannot read a saved block", file=str(path), reason=printable(error))
                continue
            try:
                outcome = await self._send(block, path)
            except PoolError as error:
                if error.stage != "shares":
                    raise
                self._log.warning(
                    "saved block not sent yet", file=str(path), reason=self._context.clean(error)
                )
            else:
                why = {"reason": outcome.reason} if outcome.reason else {}
                self._log.info(f"saved block {outcome.kind}", height=block.height, **why)

    async def _send(self, block: FoundBlock, path: Path) -> Outcome:
        """Raises PoolError if the node gave no verdict."""
        reply = await self._rpc.call("submitblock", [block.data.hex()])
        if reply.error is None:
            outcome = await self._outcome(block, reply.result)
        elif reply.code in _ERRORS_ABOUT_THE_BLOCK:
            outcome = Outcome("rejected", self._context.clean(reply.reason))
        else:
            raise PoolError("shares", f"submitblock failed: {reply.reason}")
        self._taken.add(path)
        # A file that cannot be renamed is only sent once more, by the next run.
        with contextlib.suppress(OSError):
            self._store.settle(path, outcome.kind)
            self._taken.discard(path)
        return outcome

    async def _outcome(self, block: FoundBlock, answer: object) -> Outcome:
        """Some nodes say yes to a block that lost the race, so the chain has the last word."""
        if isinstance(answer, str):
            answer = answer.removeprefix("rejected: ")
        header = await self._header_at(block.height)
        if header == block.header.hex() or (header is None and answer in _VALID):
            return Outcome("accepted")
        if answer in _VALID + _TOO_LATE:
            return Outcome("rejected", f"stale: the node has another block {block.height}", stale=True)
        reason = self._context.clean(answer)
        if answer == "high-hash":
            reason += f"; is {self._context.algorithm.name} this chain's algorithm?"
        return Outcome("rejected", reason)

    async def _header_at(self, height: int) -> str | None:
        """None if the node does not say. Chains differ in their block ids, but not in their headers."""
        with contextlib.suppress(PoolError):
            block_id = (await self._rpc.call("getblockhash", [height])).required("getblockhash")
            header = (await self._rpc.call("getblockheader", [block_id, False])).result
            return header if isinstance(header, str) else None
        return None
