"""Looks up host names without ever holding up the miner's exit."""

import asyncio
import socket

from aiohappyeyeballs import AddrInfoType

from hashrig.pools import PoolError
from hashrig.tasks import in_thread


async def resolve(host: str, port: int, deadline: float) -> list[AddrInfoType]:
    """Raises PoolError. asyncio's own look-up would make shutdown wait for a name server that hangs."""
    try:
        async with asyncio.timeout_at(deadline):
            found = in_thread(lambda: socket.getaddrinfo(host, port, 0, socket.SOCK_STREAM))
            return list(await asyncio.wrap_future(found))
    except TimeoutError:
        raise PoolError("dns", f"looking up {host} timed out") from None
    except (OSError, UnicodeError) as error:
        raise PoolError(
            "dns", f"cannot look up {host}: {getattr(error, 'strerror', None) or error}"
        ) from None
