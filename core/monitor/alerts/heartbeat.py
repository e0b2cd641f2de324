"""Fetches the URL of a service that raises the alarm when the fetches stop."""

import aiohttp
from pydantic import SecretStr

from hashrig import __version__
from hashrig.pools.net.resolver import Resolver
from hashrig.pools.protocol.events import PoolError

TIMEOUT = 10.0


async def beat(url: SecretStr) -> str | None:
    """Returns why it failed, or None. The reason holds no part of the URL."""
    resolver = Resolver()
    try:
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(resolver=resolver),
                timeout=aiohttp.ClientTimeout(TIMEOUT),
                headers={"User-Agent": f"hashrig/{__version__}"},
            ) as session,
            session.get(url.get_secret_value(), allow_redirects=False) as reply,
        ):
            return None if reply.status // 100 == 2 else f"HTTP status {reply.status}"
    except TimeoutError:
        return f"no answer within {TIMEOUT:g} s"
    except PoolError:
        return "its host name cannot be looked up"
    except (aiohttp.ClientError, OSError, ValueError) as error:
        return f"the request failed ({type(error).__name__})"
    finally:
        await resolver.close()
