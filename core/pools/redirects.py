"""Decides where a pool may send the rig."""

from dataclasses import replace

from hashrig.config import Address, PoolConfig
from hashrig.config.address import parse_host
from hashrig.pools import Redirect


def redirect_address(pool: PoolConfig, current: Address, redirect: Redirect) -> Address:
    """The address to follow, which keeps the scheme and so TLS. Raises ValueError if it is not allowed.

    Plain TCP proves nothing about the sender, and forged redirects have been used to steal hash rate.
    """
    host = parse_host(redirect.host) if redirect.host else current.host
    allowed = {name.rstrip(".") for name in (pool.address.host, *pool.reconnect_hosts)}
    if host.rstrip(".") not in allowed:
        raise ValueError("it is another host; to allow that, list it under reconnect_hosts")
    return replace(current, host=host, port=redirect.port or current.port)
