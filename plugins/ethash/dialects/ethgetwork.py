"""eth_getWork, polled over HTTP."""

import asyncio
import contextlib

from hashrig.pools import Context, Emit, Job, LoggedIn, NewJob, Outcome, PoolError, Share
from hashrig.pools.rpc import JsonRpc
from hashrig_plugins.common import eth_work

POLL_SECONDS = 0.5
_REPLY_BYTES = 64 << 10


class EthGetwork:
    def __init__(self, context: Context, rpc: JsonRpc) -> None:
        self._context, self._rpc = context, rpc
        self._nonces = context.random_nonces()
        self._rate: float | None = None
        self._takes_rates = True

    async def run(self, emit: Emit) -> None:
        current = await self._fetch()
        emit(LoggedIn())
        emit(NewJob(current))
        reporter = asyncio.create_task(self._send_rates())
        try:
            while True:
                await asyncio.sleep(POLL_SECONDS)
                if (job := await self._fetch()) != current:
                    current = job
                    emit(NewJob(job))
        finally:
            reporter.cancel()

    def report_rate(self, hashes_per_second: float) -> None:
        self._rate = hashes_per_second

    async def _send_rates(self) -> None:
        """This runs apart from the polls, so that a server that does not answer it delays no work."""
        while self._takes_rates:
            await asyncio.sleep(POLL_SECONDS)
            if self._rate is not None:
                params, self._rate = eth_work.rate_report(self._context, self._rate), None
                with contextlib.suppress(PoolError):
                    reply = await self._rpc.call("eth_submitHashrate", params, limit=_REPLY_BYTES)
                    self._takes_rates = not reply.unknown_method

    async def submit(self, share: Share) -> Outcome:
        reply = await self._rpc.call("eth_submitWork", eth_work.solution(share), limit=_REPLY_BYTES)
        return reply.outcome()

    async def _fetch(self) -> Job:
        reply = await self._rpc.call("eth_getWork", [], limit=_REPLY_BYTES)
        try:
            return eth_work.package_job(self._context, reply.required("eth_getWork"), self._nonces)
        except ValueError as error:
            raise PoolError("job", f"bad work from eth_getWork: {error}") from None
