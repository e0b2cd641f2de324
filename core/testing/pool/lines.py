"""Listens for the dialects that send one JSON object on each line."""

import asyncio
import contextlib
import json
from collections.abc import Sequence
from ssl import SSLContext
from typing import TYPE_CHECKING

from hashrig.testing.pool import fields
from hashrig.testing.pool.fields import Message
from hashrig.testing.pool.records import Refusal
from hashrig.testing.pool.session import PoolSession

if TYPE_CHECKING:
    from hashrig.testing.pool.server import LocalPool

_MAX_UNREAD_BYTES = 1 << 20


class LineListener:
    schemes = ("stratum+tcp", "stratum+tls")

    def __init__(self, pool: "LocalPool", dialects: Sequence[type[PoolSession]]) -> None:
        self._pool, self._dialects = pool, dialects
        self._line_bytes = max(dialect.max_line_bytes for dialect in dialects)
        self._connections: dict[asyncio.Task[None], asyncio.StreamWriter] = {}

    async def start(self, host: str, port: int, tls: SSLContext | None) -> int:
        self._server = await asyncio.start_server(self._accept, host, port, ssl=tls, limit=self._line_bytes)
        return int(self._server.sockets[0].getsockname()[1])

    async def close(self) -> None:
        self._server.close()
        self.drop_connections()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def drop_connections(self) -> None:
        for task, writer in self._connections.items():
            writer.transport.abort()
            task.cancel()

    def work_changed(self) -> None:
        """Jobs are pushed, so no request waits for one."""

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._pool.connections += 1
        if self._pool.faults.refuse_connections or not self._server.is_serving():
            writer.transport.abort()
            return
        task = asyncio.create_task(self._serve(reader, writer))
        self._connections[task] = writer
        task.add_done_callback(self._connections.pop)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def send(message: Message) -> None:
            if writer.transport.is_closing() or self._pool.faults.silent:
                return
            writer.write(json.dumps(message).encode() + b"\n")
            if writer.transport.get_write_buffer_size() > _MAX_UNREAD_BYTES:
                writer.transport.abort()

        miner = None
        try:
            while line := await _read_line(reader, self._line_bytes):
                if self._pool.faults.silent or not line.strip():
                    continue
                request = fields.request(line)
                miner = miner or next(
                    (d(self._pool, send) for d in self._dialects if d.opens_with(request)), None
                )
                if miner:
                    self._pool.miners.add(miner)
                    await miner.handle(request)
                else:
                    self._pool.unknown_methods += 1
                    send({"id": request.get("id"), **Refusal("unknown-method").stratum_reply()})
        except Refusal as refusal:
            send({"id": None, **refusal.stratum_reply()})
        finally:
            if miner:
                self._pool.miners.discard(miner)
            writer.close()


async def _read_line(reader: asyncio.StreamReader, limit: int) -> bytes:
    with contextlib.suppress(OSError):
        try:
            return await reader.readline()
        except ValueError:
            raise Refusal("malformed", f"a line of over {limit} bytes") from None
    return b""
