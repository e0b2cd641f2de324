"""Opens a connection to a pool: directly or through a proxy, with TLS where the address asks for it."""

import asyncio
import os
import socket
import ssl
from collections.abc import Callable
from typing import TypeVar, cast
from urllib.parse import unquote, urlsplit

import aiohappyeyeballs
from python_socks import ProxyConnectionError, ProxyType
from python_socks.async_.asyncio import Proxy

from hashrig.config import Address
from hashrig.pools import Context, PoolError
from hashrig.pools.net import tls
from hashrig.pools.net.lookup import resolve

_Protocol = TypeVar("_Protocol", bound=asyncio.BaseProtocol)

_PROXY_TYPES = {"socks5": "SOCKS5", "socks5h": "SOCKS5", "socks4": "SOCKS4", "http": "HTTP"}
_NEXT_ADDRESS_SECONDS = 0.25


def describe(error: OSError) -> str:
    if error.errno and error.errno > 0 and not isinstance(error, ssl.SSLError):
        return os.strerror(error.errno)
    return error.strerror or str(error) or type(error).__name__


async def _direct(address: Address, deadline: float) -> socket.socket:
    found = await resolve(address.host, address.port, deadline)
    try:
        async with asyncio.timeout_at(deadline):
            return await aiohappyeyeballs.start_connection(found, happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS)
    except TimeoutError:
        raise PoolError("connect", f"connecting to {address.endpoint} timed out") from None
    except OSError as error:
        raise PoolError("connect", f"cannot connect to {address.endpoint}: {describe(error)}") from None


async def _through_proxy(context: Context, url: str, address: Address, deadline: float) -> socket.socket:
    """The proxy looks up the pool's name, so that no query for it leaves this machine."""
    parts = urlsplit(url)
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    context.secrets.add(password)
    kind = ProxyType[_PROXY_TYPES[parts.scheme.lower()]]
    name, port = f"the proxy {parts.hostname}:{parts.port}", parts.port or 0
    failure = ""
    for info in await resolve(parts.hostname or "", port, deadline):
        proxy = Proxy(kind, info[4][0], port, user, password, rdns=True)
        try:
            async with asyncio.timeout_at(deadline):
                return cast(
                    socket.socket, await proxy.connect(address.host, address.port, context.pool.timeout)
                )
        except TimeoutError:
            raise PoolError("connect", f"connecting through {name} timed out") from None
        except ProxyConnectionError as error:
            failure = describe(error)
        except Exception as error:  # The library lets a malformed reply through as any kind of error.
            raise PoolError("connect", f"{name} did not connect to {address.endpoint}: {error}") from None
    raise PoolError("connect", f"cannot connect to {name}: {failure}")


async def connect(
    context: Context,
    address: Address,
    protocol: Callable[[], _Protocol],
    deadline: float,
    verify: bool = True,
) -> tuple[asyncio.Transport, _Protocol]:
    """Raises PoolError. Nothing is sent before the certificate has passed, and TLS is never left out.

    `verify` is false only to read the fingerprint of a certificate that has failed.
    """
    pool, loop = context.pool, asyncio.get_running_loop()
    security = None
    if address.tls:
        security = tls.context_for(pool) if verify else tls.unverified_context()
    if pool.proxy:
        connected = await _through_proxy(context, pool.proxy.get_secret_value(), address, deadline)
    else:
        connected = await _direct(address, deadline)
    if security is None:
        return await loop.create_connection(protocol, sock=connected)
    try:
        async with asyncio.timeout_at(deadline):
            transport, made = await loop.create_connection(
                protocol, sock=connected, ssl=security, server_hostname=address.host
            )
    except OSError as error:
        raise PoolError("tls", tls.explain(error, address.host)) from None
    try:
        tls.check_pin(pool, transport)
    except PoolError:
        transport.abort()
        raise
    return transport, made
