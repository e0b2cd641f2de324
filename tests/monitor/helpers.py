"""A monitor around a real supervisor, and clients that send exactly the bytes that they are given."""

import asyncio
import contextlib
import json
import socket
from dataclasses import dataclass, replace

from hashrig.algorithm.registry import installed_plugins
from hashrig.config import config_from_values
from hashrig.devices.discovery.survey import find_devices
from hashrig.errors import HashrigError
from hashrig.logs import logging_to
from hashrig.mining.supervisor import Supervisor
from hashrig.monitor.service import Monitor
from hashrig.monitor.status.model import Status
from hashrig.profit.switcher import ProfitSwitcher
from hashrig.tasks import race
from tests.mining.rig import DEADLINE, until

TOKEN = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
ALL_PORTS = {"listen": 0, "cgminer": 0, "claymore": 0, "token": TOKEN}
HOSTILE = '<b>"a\\,b|c=d;e</b>'
PCI = "0000:01:00.0"
UNDIALLED_POOL = {"url": "127.0.0.1:1", "algorithm": "sha256d", "user": "wallet"}
"""For a supervisor that is never run."""


@dataclass
class Answer:
    status: int
    headers: dict
    body: bytes

    @classmethod
    def of(cls, data):
        head, _, body = data.partition(b"\r\n\r\n")
        first, *lines = head.decode().split("\r\n")
        return cls(int(first.split()[1]), dict(line.split(": ", 1) for line in lines), body)

    @property
    def json(self):
        return json.loads(self.body)


@contextlib.asynccontextmanager
async def connected(port, opening=b""):
    """`opening` is sent before a server on this loop can start its clock."""
    client = socket.create_connection(("127.0.0.1", port))
    client.sendall(opening)
    reader, writer = await asyncio.open_connection(sock=client)
    try:
        async with asyncio.timeout(DEADLINE):
            yield reader, writer
    finally:
        writer.close()


async def exchange(port, opening=b"", *pieces):
    """All that the server says before it closes. This side stays open, as most clients leave it."""
    async with connected(port, opening) as (reader, writer):
        for piece in pieces:
            await asyncio.sleep(0.02)  # Pieces that merge all the same do no harm.
            writer.write(piece)
        return await reader.read()


async def http(port, path, headers=None, method="GET", body=""):
    fields = {"Host": f"127.0.0.1:{port}", "Content-Length": len(body), **(headers or {})}
    lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items()), "", body]
    return Answer.of(await exchange(port, "\r\n".join(lines).encode()))


async def eventually(ask, wanted=bool):
    """The first result of the coroutine function `ask` that is `wanted`."""
    result = None
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(DEADLINE):
            while not wanted(result := await ask()):  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            return result
    raise AssertionError(f"waited in vain; the last result was {result}")


async def _on_a_pci_bus():
    survey = await find_devices()
    numbered = (replace(device, pci=f"0000:0{device.index + 1}:00.0") for device in survey.devices)
    return replace(survey, devices=tuple(numbered))


class Watched:
    """`values` stands for the config file: change it, and reload."""

    def __init__(self, values, event_log):
        self.values, self.event_log = values, event_log
        self.supervisor = Supervisor(self._read(), event_log, _on_a_pci_bus)
        self.switcher = ProfitSwitcher(self.supervisor)
        self.monitor = Monitor(self.supervisor, self.switcher, self._reload_on_request)
        self._ports = {}

    def _read(self):
        return config_from_values(self.values, installed_plugins())

    async def _reload_on_request(self):
        await asyncio.sleep(0.01)
        self.reload()

    def reload(self):
        try:
            self.supervisor.reload(self._read())
        except HashrigError as error:
            self.monitor.reloaded(str(error))
            raise
        self.monitor.reloaded()

    def events(self, text):
        return [event for event in self.event_log.recent() if event.text.startswith(text)]

    def port(self, kind="http"):
        for event in self.events("api listening"):
            self._ports[event.fields["kind"]] = int(event.fields["address"].rpartition(":")[2])
        return self._ports.get(kind)

    async def moved(self, kind, old):
        return await until(lambda: self.port(kind) != old and self.port(kind))

    async def get(self, path, headers=None):
        return await http(self.port(), path, headers)

    async def post(self, path, headers=BEARER, body=""):
        return await http(self.port(), f"/api/v1/{path}", headers, "POST", body)

    async def status(self, wanted=bool):
        async def ask():
            return Status.model_validate_json((await self.get("/api/v1/status", BEARER)).body)

        return await eventually(ask, wanted)

    async def everything(self):
        """All that the three ports can be made to say."""
        paths = ("/api/v1/status", "/api/v1/history", "/healthz", "/metrics")
        said = [(await self.get(path)).body for path in paths]
        for request in (b"version+summary+devs+pools", b'{"command":"version+summary+devs+pools"}'):
            said.append(await exchange(self.port("cgminer"), request))
        said.append(await exchange(self.port("claymore"), b'{"method":"miner_getstat1"}'))
        return b"\n".join(said).decode()


@contextlib.asynccontextmanager
async def watched(values=None, mining=False, **api):
    with logging_to(lambda line: None) as event_log:
        rig = Watched({"pools": [UNDIALLED_POOL], "api": ALL_PORTS | api, **(values or {})}, event_log)
        async with rig.monitor:
            rig.port()
            running = asyncio.create_task(race(rig.supervisor.run(), rig.switcher.run())) if mining else None
            try:
                yield rig
            finally:
                if running:
                    rig.supervisor.stop()
                    await running
