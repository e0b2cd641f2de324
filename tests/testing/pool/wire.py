"""A bare miner's side of the wire, with no code from `hashrig.pools`."""

import asyncio
import contextlib
import itertools
import json
from hashlib import sha256


def sha256d(data):
    return sha256(sha256(data).digest()).digest()


def swap4(data):
    return b"".join(data[i : i + 4][::-1] for i in range(0, len(data), 4))


def stratum_header(job, extranonces, single_sha=False):
    _, previous, coinb1, coinb2, branches, version, bits, ntime, _ = job
    coinbase = bytes.fromhex(coinb1 + extranonces + coinb2)
    root = sha256(coinbase).digest() if single_sha else sha256d(coinbase)
    for branch in branches:
        root = sha256d(root + bytes.fromhex(branch))
    return swap4(bytes.fromhex(version + previous)) + root + swap4(bytes.fromhex(ntime + bits))


def search(judge, work, target, good=True, start=0):
    """The first nonce that meets the target, or the first that misses it."""
    return next(n for n in itertools.count(start) if (judge(work, n).value <= target) == good)


class Wire:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer
        self.pushed = []
        self._ids = itertools.count(1)

    async def read(self):
        return json.loads(await asyncio.wait_for(self.reader.readline(), 120))

    def send(self, method, params, **extra):
        number = next(self._ids)
        self.writer.write(
            json.dumps({"id": number, "method": method, "params": params, **extra}).encode() + b"\n"
        )
        return number

    async def call(self, method, params, **extra):
        number = self.send(method, params, **extra)
        while (message := await self.read()).get("id") != number:
            self.pushed.append(message)
        return message

    async def push(self, method):
        """The params of the next push with this method; with None, the result of one that has no method."""
        while not (found := [m for m in self.pushed if m.get("method") == method]):
            self.pushed.append(await self.read())
        self.pushed.remove(found[0])
        return found[0]["params" if method else "result"]

    async def stratum_login(self):
        """Returns extranonce1 and the first job."""
        _, extranonce1, _ = (await self.call("mining.subscribe", []))["result"]
        assert (await self.call("mining.authorize", ["ann", "x"]))["result"] is True
        return extranonce1, await self.push("mining.notify")


@contextlib.asynccontextmanager
async def connect(pool, tls=None):
    reader, writer = await asyncio.open_connection("127.0.0.1", pool.port, ssl=tls)
    try:
        yield Wire(reader, writer)
    finally:
        writer.transport.abort()
