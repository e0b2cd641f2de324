"""Reads the body of an HTTP reply from a server that may send any amount."""

import aiohttp


async def read_within(reply: aiohttp.ClientResponse, limit: int) -> bytes | None:
    """The whole body, or None as soon as it is longer than `limit` bytes."""
    body = bytearray()
    async for piece in reply.content.iter_any():
        body += piece
        if len(body) > limit:
            return None
    return bytes(body)
