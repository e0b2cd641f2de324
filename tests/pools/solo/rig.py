"""The pool client with a hash loop in place of a device, and a relay that stands for the path to the node."""

import asyncio
import contextlib
import itertools

import aiohttp
from aiohttp import web

from hashrig.algorithm.registry import Registry
from hashrig.config import config_from_values
from hashrig.pools import Dialect, Share
from hashrig.pools.client import PoolClient
from tests.judges import JUDGES

REGTEST_TARGET = 0x7FFFFF << 232


async def until(condition):
    async with asyncio.timeout(120):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return value


@contextlib.asynccontextmanager
async def solo_client(node, address, **options):
    registry = Registry()
    entry = {"url": node.url, "algorithm": "sha256d", "payout_address": address, **node.login, **options}
    (pool,) = config_from_values({"version": 1, "pools": [entry]}, registry).pools
    dialects = registry.collect("hashrig_dialects", Dialect)
    client = PoolClient(pool, registry.algorithm("sha256d"), dialects)
    client.start()
    try:
        yield client
    finally:
        await client.close()


async def job_at(client, height):
    return await until(lambda: client.job and client.job.height == height and client.job)


def solve(job, judge=JUDGES["sha256d"], roll=0, good=True):
    version = min(5, job.versions - 1)
    work = job.work(roll, version)
    nonce = next(n for n in itertools.count() if (judge(work, n).value <= REGTEST_TARGET) == good)
    return Share(job, roll, version, nonce, judge(work, nonce))


class Relay:
    """`on_block` says what becomes of each submitblock: "pass", "fail", "starting" or "lose the answer"."""

    def __init__(self, node):
        self.node, self.login, self.on_block = node, node.login, lambda _: "pass"
        self.long_polls = 0

    async def __aenter__(self):
        app = web.Application()
        app.router.add_post("/", self._relay)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url, self._http = f"http://127.0.0.1:{self._runner.addresses[0][1]}", aiohttp.ClientSession()
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        await self._http.close()

    async def _relay(self, request):
        call = await request.json()
        self.long_polls += "longpollid" in str(call)
        fate = self.on_block(call["params"][0]) if call["method"] == "submitblock" else "pass"
        if fate == "starting":
            return web.json_response({"error": {"code": -28, "message": "Loading block index"}}, status=500)
        if fate != "fail":
            login = {"Authorization": request.headers["Authorization"]}
            async with self._http.post(self.node.url, json=call, headers=login) as reply:
                answer = await reply.read()
        return web.Response(body=answer) if fate == "pass" else web.Response(status=503)
