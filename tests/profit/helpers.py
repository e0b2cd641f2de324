import asyncio
import json

from aiohttp import web

from hashrig.algorithm.registry import Registry
from hashrig.config import config_from_values
from hashrig.profit.prices.market import Market
from tests.mining.rig import until

REGISTRY = Registry()


def prices(**by_algorithm):
    rows = [{"algorithm": name, "btc_per_day": price} for name, price in by_algorithm.items()]
    return json.dumps({"prices": rows}).encode()


def make_config(*pools, **profit):
    entries = [{"url": f"127.0.0.1:{3000 + i}", "user": "w", **pool} for i, pool in enumerate(pools)]
    return config_from_values({"pools": entries, "profit": profit}, REGISTRY)


def make_market(*pools, **profit):
    config = make_config(*pools, **profit)
    return Market(config, config.profit, REGISTRY)


class FeedServer:
    """Answers with the entries of `script`, and then with `body`: bytes, a dict by path, or a Response."""

    def __init__(self, body):
        self.body, self.script, self.requests = body, [], []

    async def __aenter__(self):
        self._runner = web.ServerRunner(web.Server(self._answer), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _answer(self, request):
        self.requests.append(request.path_qs)
        reply = self.script.pop(0) if self.script else self.body
        if reply is None:
            await asyncio.Event().wait()
        reply = reply[request.path] if isinstance(reply, dict) else reply
        return web.Response(body=reply) if isinstance(reply, bytes) else reply

    async def polls(self, count):
        wanted = len(self.requests) + count
        await until(lambda: len(self.requests) >= wanted)


_WRONG_CLOCK = """
import os, time

_file, _true_time = os.path.join(os.path.dirname(__file__), "clock-error"), time.time
time.time = lambda: _true_time() + float(os.readlink(_file))
"""


def set_clock_error(folder, seconds):
    """Make the wall clock of the toy rig in this folder wrong. The first call must come before it starts."""
    (site := folder / "site").mkdir(exist_ok=True)
    (site / "next-error").symlink_to(str(seconds))
    (site / "next-error").replace(site / "clock-error")
    if not (site / "sitecustomize.py").exists():
        (site / "sitecustomize.py").write_text(_WRONG_CLOCK)
