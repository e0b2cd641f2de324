"""Legacy getwork over HTTP, with long polling and ntime rolling."""

import asyncio
import re
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from hashrig.pools import (
    Context,
    Emit,
    Job,
    LoggedIn,
    NewJob,
    Notice,
    Outcome,
    PoolError,
    Reply,
    Share,
    fields,
)
from hashrig.pools.net.rpc import JsonRpc
from hashrig.pools.protocol import limits
from hashrig.tasks import race

POLL_SECONDS = 1.0
"""Polls are frequent because a header holds only 2**32 nonces, and they may be the only news of a block."""
ROLLED_POLL_SECONDS = 10.0
LONG_POLL_SECONDS = 3600.0
_DEFAULT_ROLL_SECONDS = 60
_PREVIOUS, _TIME, _NONCE = slice(4, 36), slice(68, 72), slice(76, 80)


@dataclass(frozen=True)
class TimedHeader:
    """A header whose time may be moved forward."""

    data: bytes
    rolls: int
    versions = 1

    def header(self, roll: int, version: int) -> bytes:
        header = bytearray(self.data)
        header[_TIME] = ((int.from_bytes(header[_TIME], "little") + roll) % 2**32).to_bytes(4, "little")
        return bytes(header)


class Getwork:
    def __init__(self, context: Context, rpc: JsonRpc) -> None:
        self._context, self._rpc = context, rpc
        self._job: Job | None = None
        self._long_polling = False

    async def run(self, emit: Emit) -> None:
        self._job = None
        reply = await self._call([])
        job = self._read(reply)
        emit(LoggedIn())
        self._offer(job, emit)
        if stratum := reply.headers.get("x-stratum"):
            emit(Notice(f"the pool also offers Stratum, at {self._context.clean(stratum)}", warning=False))
        await race(self._poll(emit), self._long_poll(reply.headers.get("x-long-polling"), emit))

    async def submit(self, share: Share) -> Outcome:
        assert isinstance(share.job.reference, bytes)
        if self._job and not _same_block(self._job, share.job):
            return Outcome("dropped", "stale: a new block has been found", stale=True)
        data = self._swapped(share.work.header + share.nonce.to_bytes(4, "little")) + share.job.reference
        reply = await self._call([data.hex()])
        return replace(reply, error=reply.error or reply.headers.get("x-reject-reason")).outcome()

    async def _call(self, params: list[str], path: str | None = None) -> Reply:
        timeout = LONG_POLL_SECONDS if path else None
        return await self._rpc.call("getwork", params, timeout, path=path, limit=limits.GETWORK_REPLY_BYTES)

    async def _poll(self, emit: Emit) -> None:
        while True:
            ample = self._long_polling and self._job is not None and self._job.rolls >= _DEFAULT_ROLL_SECONDS
            await asyncio.sleep(
                min(ROLLED_POLL_SECONDS if ample else POLL_SECONDS, self._context.pool.timeout / 4)
            )
            before = self._job
            job = self._read(await self._call([]))
            # A long poll that came back meanwhile may be of a newer block.
            if self._job is before:
                self._offer(job, emit)

    async def _long_poll(self, url: str | None, emit: Emit) -> None:
        path = self._path_on_same_server(url) if url else None
        if url and not path:
            emit(Notice("the long-polling address is on another server, so it is not used"))
        failures = 0
        try:
            while path:
                self._long_polling = not failures
                try:
                    self._offer(self._read(await self._call([], path)), emit)
                    failures = 0
                except PoolError as error:
                    if not failures:
                        emit(Notice(f"long polling failed: {error}"))
                    failures += 1
                await asyncio.sleep(min(0.1 + failures, 30))
        finally:
            self._long_polling = False
        await asyncio.Event().wait()

    def _path_on_same_server(self, url: str) -> str | None:
        """The login goes with a long poll, so it must stay on the configured server."""
        address = self._context.pool.address
        try:
            parts = urlsplit(url)
            port = parts.port or (443 if address.tls else 80)
        except ValueError:
            return None
        if parts.netloc and (parts.hostname, port) != (address.host, address.port):
            return None
        return "/" + parts.path.lstrip("/") + (f"?{parts.query}" if parts.query else "")

    def _offer(self, job: Job, emit: Emit) -> None:
        old, self._job = self._job, job
        if job != old:
            emit(NewJob(replace(job, clean=not (old and _same_block(old, job)))))

    def _swapped(self, header: bytes) -> bytes:
        return fields.swap4(header) if self._context.format.getwork_swapped else header

    def _read(self, reply: Reply) -> Job:
        work = reply.required("getwork")
        try:
            work = fields.members(work, "the result")
            data = fields.octets(work.get("data"), "data")
            if len(data) < _NONCE.stop:
                raise ValueError(f"data has {len(data)} bytes, too few for a header")
            target = fields.target(fields.octets(work.get("target"), "target", 32)[::-1].hex())
        except ValueError as error:
            raise PoolError("job", f"bad work from getwork: {error}") from None
        header = self._swapped(data[: _NONCE.start])
        return Job(
            header[36:40].hex(),
            TimedHeader(header, 1 + _roll_seconds(reply.headers.get("x-roll-ntime", "N"))),
            target,
            difficulty=self._context.difficulty(target),
            reference=data[_NONCE.stop :],
        )


def _same_block(one: Job, other: Job) -> bool:
    return one.work(0).header[_PREVIOUS] == other.work(0).header[_PREVIOUS]


def _roll_seconds(permission: str) -> int:
    if found := re.fullmatch(r"expire=([0-9]{1,9})", permission.strip().lower()):
        return min(int(found[1]), limits.NTIME_ROLL_SECONDS)
    return _DEFAULT_ROLL_SECONDS if permission.strip().lower() == "y" else 0
