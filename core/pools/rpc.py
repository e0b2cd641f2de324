"""The released import path of `JsonRpc`. It is not in `hashrig.pools`, because aiohttp is slow to import."""

from hashrig.pools.net.rpc import JsonRpc

__all__ = ["JsonRpc"]
