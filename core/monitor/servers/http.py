"""Serves HTTP with aiohttp's server, on connections that the listener has accepted and that it limits."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from aiohttp import web

from hashrig.monitor.servers.access import Refusal
from hashrig.monitor.servers.listener import LONGEST_REQUEST, Connection

JSON = "application/json"
_HEADERS = {
    "Server": "hashrig",
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_SILENT = logging.Logger(__name__, logging.CRITICAL)
"""aiohttp would log each malformed request, with its bytes."""
_PARSING_SECONDS = 0.05

Answer = web.Response | Awaitable[web.Response]


def response(body: bytes, content_type: str = JSON, status: int = HTTPStatus.OK) -> web.Response:
    reply = web.Response(body=body, status=status, headers={"Content-Type": content_type, **_HEADERS})
    reply.force_close()
    return reply


async def serve(route: Callable[[web.BaseRequest, bytes], Answer], connection: Connection) -> None:
    """`route` is given the request and its body, and may raise a Refusal."""
    has_head, routed, answered = False, False, asyncio.get_running_loop().create_future()

    async def handle(request: web.BaseRequest) -> web.Response:
        nonlocal has_head, routed
        has_head = True
        try:
            body = await request.read()
            with connection.budget.timing():
                answer = route(request, body)
            routed = True
            return answer if isinstance(answer, web.Response) else await answer
        except Refusal as refusal:
            reply = response(_error(str(refusal)), status=refusal.status)
            reply.headers.update(refusal.headers)
            return reply
        except web.RequestPayloadError:
            return response(_error("the request's body is malformed"), status=HTTPStatus.BAD_REQUEST)
        finally:
            answered.set_result(None)

    protocol = web.Server(
        handle,
        handler_cancellation=True,
        logger=_SILENT,
        access_log=None,
        auto_decompress=False,
        max_line_size=LONGEST_REQUEST,
        max_field_size=LONGEST_REQUEST,
    )()
    protocol.connection_made(connection.transport)
    try:
        async for piece in connection.pieces():
            with connection.budget.timing():
                protocol.data_received(piece)
        if connection.received and not connection.transport.is_closing():
            # The last piece may have completed the request, which aiohttp handles in a task of its own.
            await asyncio.wait([answered], timeout=_PARSING_SECONDS)
            if routed:
                await asyncio.wait([answered])
            await asyncio.sleep(0)
            if not answered.done() and not connection.transport.is_closing():
                await connection.reply(_incomplete(connection.received >= LONGEST_REQUEST, has_head))
    finally:
        protocol.connection_lost(None)


def _error(text: str) -> bytes:
    return json.dumps({"error": text}).encode() + b"\n"


def _incomplete(too_long: bool, has_head: bool) -> bytes:
    """aiohttp has no answer to a request that never ends."""
    status = HTTPStatus((413 if has_head else 431) if too_long else 408)
    limit = f"a request may not be longer than {LONGEST_REQUEST} bytes"
    body = _error(limit if too_long else "the request did not come whole")
    head = f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: {JSON}\r\nContent-Length: {len(body)}"
    return f"{head}\r\nConnection: close\r\n\r\n".encode() + body
