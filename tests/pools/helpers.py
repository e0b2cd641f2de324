"""Pool configs, a conversation with the test in the pool's place, a scripted server, and a tiny miner."""

import asyncio
import contextlib
import json
from functools import cache

from hashrig.algorithm import Digest
from hashrig.algorithm.host import HostHasher
from hashrig.algorithm.registry import Registry
from hashrig.config import PoolConfig
from hashrig.pools import Alive, Context, Dialect, NewJob, Notice, Share, Verdict
from hashrig.pools.client import PoolClient

REGISTRY = Registry()
DIALECTS = REGISTRY.collect("hashrig_dialects", Dialect)
PASSWORD = "hunter2-secret"
EASY = 2**253
SEED = "00" * 32
HEADER = "ab" * 32
SUBSCRIBED = [[], "08000002", 4]


@cache
def algorithm(name, small=True):
    found = REGISTRY.algorithm(name)
    return REGISTRY.algorithm(name, found.settings.small) if small and found.settings else found


def pool_config(url="127.0.0.1:1", name="sha256d", **keys):
    return PoolConfig.model_validate(
        {"url": url, "algorithm": name, "user": "worker", "password": PASSWORD, **keys}
    )


def notify(job="1", clean=True, **changes):
    """The params of a Stratum V1 job. Each id has its own coinbase."""
    parts = {
        "id": job,
        "prevhash": "11" * 32,
        "coinb1": "01" + str(job).encode().hex(),
        "coinb2": "02",
        "branches": [],
        "version": "20000000",
        "nbits": "1d00ffff",
        "ntime": "60000000",
        "clean": clean,
    }
    return list((parts | changes).values())


def line(message):
    return json.dumps(message).encode() + b"\n"


def share_of(job, nonce=0, roll=0, version=0):
    """A share that has not been hashed, for pools that do not look."""
    return Share(job, roll, version, job.nonces.start + nonce, Digest(0, bytes(range(32))))


class Talk:
    """A dialect with no socket: `sent` is what it has said, and `events` what it has made of the pool."""

    def __init__(self, speaks="stratum", name=None, small=True, **keys):
        name = name or {"stratum": "sha256d", "kawpow-stratum": "kawpow"}.get(speaks, "ethash")
        self.context = Context(pool_config(name=name, **keys), algorithm(name, small))
        self.conversation = DIALECTS[speaks].conversation(self.context)
        self.sent, self.events = [], []
        self.conversation.start()
        self.feed(b"")

    def feed(self, data):
        events = [event for event in self.conversation.receive(data) if event != Alive()]
        self.events += events
        self.sent += map(json.loads, self.conversation.output().splitlines())
        return events

    def call(self, method, params, identifier=None):
        return self.feed(line({"id": identifier, "method": method, "params": params}))

    def request(self, method):
        return [message for message in self.sent if message.get("method") == method][-1]

    def answer(self, method, result=None, **members):
        return self.feed(line({"id": self.request(method)["id"], "result": result, **members}))

    def log_in(self, subscribed=SUBSCRIBED):
        self.answer("mining.subscribe", subscribed)
        self.answer("mining.authorize", True)
        return self

    def submit(self, share):
        """The params that are sent, or the outcome if nothing is."""
        ticket = self.conversation.submit(share)
        self.feed(b"")
        return self.sent[-1]["params"] if isinstance(ticket, int) else ticket

    def _all(self, kind, member):
        return [getattr(event, member) for event in self.events if isinstance(event, kind)]

    jobs = property(lambda self: self._all(NewJob, "job"))
    notices = property(lambda self: self._all(Notice, "text"))
    outcomes = property(lambda self: self._all(Verdict, "outcome"))


async def until(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not (result := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.005)
    return result


@contextlib.asynccontextmanager
async def running(url, name="sha256d", dialects=DIALECTS, **keys):
    client = PoolClient(pool_config(url, name, **keys), algorithm(name), dialects)
    client.start()
    try:
        yield client
    finally:
        await client.close()


def mine(job, name="sha256d", roll=0, version=0):
    """The job's shares, in order."""
    hasher, work = HostHasher(algorithm(name)), job.work(roll, version)
    for nonce in range(job.nonces.start, job.nonces.start + job.nonces.count):
        if (digest := hasher.hash(work, nonce)).value <= job.target:
            yield Share(job, roll, version, nonce, digest)


@contextlib.asynccontextmanager
async def listening(handle, host="127.0.0.1", port=0, **options):
    """A server whose connections run `handle(reader, writer)`. Gives its port."""
    tasks = set()

    async def serve(reader, writer):
        tasks.add(asyncio.current_task())
        with contextlib.suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            await handle(reader, writer)
        writer.close()

    server = await asyncio.start_server(serve, host, port, **options)
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks)


class Scripted:
    """A Stratum V1 pool that takes any share. `answers` replaces its reply to a method; None is silence."""

    HANG_UP = "hang up"

    def __init__(self, answers=None):
        self.answers = {
            "mining.subscribe": {"result": SUBSCRIBED},
            "mining.authorize": {"result": True},
            "mining.submit": {"result": True},
        } | (answers or {})
        self.methods, self.writers = [], []

    def push(self, method, params):
        self.writers[-1].write(line({"id": None, "method": method, "params": params}))

    async def __call__(self, reader, writer):
        self.writers.append(writer)
        async for text in reader:
            request = json.loads(text)
            self.methods.append(method := request.get("method"))
            if (answer := self.answers.get(method)) == self.HANG_UP:
                return
            if answer:
                writer.write(line({"id": request["id"], **answer}))
            if method == "mining.subscribe":
                self.push("mining.notify", notify(f"first-{len(self.writers)}"))
