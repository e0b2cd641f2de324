"""Looks up host names without ever holding up the miner's exit."""

import asyncio
import contextlib
import socket
import threading
from concurrent.futures import Future, InvalidStateError

from aiohappyeyeballs import AddrInfoType

from hashrig.pools.events import PoolError


async def resolve(host: str, port: int, deadline: float) -> list[AddrInfoType]:
    """Raises PoolError. asyncio's own look-up would make shutdown wait for a name server that hangs."""
    found: Future[list[AddrInfoType]] = Future()

    def look_up() -> None:
        with contextlib.suppress(InvalidStateError):  # Nobody is waiting any more.
            try:
                found.set_result(list(socket.getaddrinfo(host, port, 0, socket.SOCK_STREAM)))
            except (OSError, UnicodeError) as error:
                found.set_exception(
                    PoolError("dns", f"cannot look up {host}: {getattr(error, 'strerror', None) or error}")
                )

    threading.Thread(target=look_up, name="lookup", daemon=True).start()
    try:
        async with asyncio.timeout_at(deadline):
            return await asyncio.wrap_future(found)
    except TimeoutError:
        raise PoolError("dns", f"looking up {host} timed out") from None
