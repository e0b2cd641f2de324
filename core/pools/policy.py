"""What a pool is allowed to ask for: how often it may do something, and where it may send the rig."""

from collections import deque
from dataclasses import replace

from hashrig.config import Address, PoolConfig
from hashrig.config.address import parse_host
from hashrig.pools.events import Redirect


class Allowance:
    """At most `count` times in any minute."""

    def __init__(self, count: int) -> None:
        self._times: deque[float] = deque(maxlen=count)

    def take(self, now: float) -> bool:
        if len(self._times) == self._times.maxlen and now - self._times[0] < 60:
            return False
        self._times.append(now)
        return True


def destination(pool: PoolConfig, current: Address, redirect: Redirect) -> Address:
    """Where a redirect leads. The scheme, and so TLS, stays. Raises ValueError if it is not allowed.

    Plain TCP proves nothing about the sender, and forged redirects have been used to steal hash rate.
    """
    host = parse_host(redirect.host) if redirect.host else current.host
    if host.rstrip(".") not in {
        allowed.rstrip(".") for allowed in (pool.address.host, *pool.reconnect_hosts)
    }:
        raise ValueError("it is another host; to allow that, list it under reconnect_hosts")
    return replace(current, host=host, port=redirect.port or current.port)
