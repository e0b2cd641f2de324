"""eth_getWork, polled over HTTP."""

import asyncio

from hashrig.pools import limits
from hashrig.pools.context import Context
from hashrig.pools.dialects import eth
from hashrig.pools.events import Emit, LoggedIn, NewJob, PoolError
from hashrig.pools.job import Job, Outcome, Share
from hashrig.pools.rpc import JsonRpc

POLL_SECONDS = 0.5


class EthGetwork:
    def __init__(self, context: Context, rpc: JsonRpc) -> None:
        self._context, self._rpc = context, rpc
        self._nonces = eth.Extranonce.none().nonces

    async def run(self, emit: Emit) -> None:
        current = await self._fetch()
        emit(LoggedIn())
        emit(NewJob(current))
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if (job := await self._fetch()) != current:
                current = job
                emit(NewJob(job))

    async def submit(self, share: Share) -> Outcome:
        reply = await self._rpc.call("eth_submitWork", eth.solution(share), limit=limits.GETWORK_REPLY_BYTES)
        return reply.outcome()

    async def _fetch(self) -> Job:
        reply = await self._rpc.call("eth_getWork", [], limit=limits.GETWORK_REPLY_BYTES)
        try:
            return eth.package_job(self._context, reply.required("eth_getWork"), self._nonces)
        except ValueError as error:
            raise PoolError("job", f"bad work from eth_getWork: {error}") from None
