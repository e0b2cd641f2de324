"""A fleet's folder, and a server on a loopback port of its own for each of its rigs."""

import asyncio
import contextlib
import resource

from hashrig.monitor.status import model as api

TOKEN = "the-fleet-token"
ENVIRONMENT = {"FLEET_TOKEN": TOKEN}
CARD_RATE = 25e6
_BASE = """\
version: 1
pools:
  - {url: "127.0.0.1:1", algorithm: kawpow, user: "${UNSET_WALLET}.${rig}", password: "${UNSET_PASSWORD}"}
  - {url: "127.0.0.1:2", algorithm: etchash, user: "${UNSET_WALLET}.${rig}"}
api:
  listen: 0.0.0.0:4067
  token: ${FLEET_TOKEN}
"""
_GROUP = "extends: ../base.yaml\nheat: {pause_above: 85}\n"
_CARDS = 6


def status_of(name, algorithms=("kawpow",), problems=(), stopped=0, **totals):
    """Six cards. `problems` are (level, text), worst first."""
    choice, each = api.Choice(rule="priority", sentence="main is the first pool"), _CARDS // len(algorithms)
    rate = CARD_RATE * each
    totals = {"shares": api.Shares(accepted=100, rejected=1), "watts": 900, "temperature": 66} | totals
    return api.Status(
        rig=name,
        version="0.1.0",
        time=1e9,
        uptime=300_000,
        config=api.RunningConfig(digest="0" * 12, loaded_at=1e9),
        health=api.Health(
            level=problems[0][0] if problems else "ok",
            problems=[api.Problem(level=level, code="simulated", text=text) for level, text in problems],
        ),
        totals=api.Totals(
            algorithms=[
                api.AlgorithmTotal(algorithm=algorithm, devices=each, rate=rate, share_rate=rate * 0.9)
                for algorithm in algorithms
            ],
            devices=_CARDS,
            mining=_CARDS - stopped,
            **totals,
        ),
        devices=[
            api.Device(id=f"gpu{index}", index=index, name="Simulated", state="mining", choice=choice)
            for index in range(_CARDS)
        ],
        pools=[api.Pool(name="main", url="stratum+tcp://127.0.0.1:1", algorithm="kawpow", state="ready")],
    ).model_dump_json()


def http(body="", code=200, *headers):
    data = body.encode() if isinstance(body, str) else body
    return (
        "\r\n".join([f"HTTP/1.1 {code} X", f"Content-Length: {len(data)}", *headers, "", ""]).encode() + data
    )


async def hang(reader, _writer):
    await reader.read()


def allow_open_files(count):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (count, hard))


class Fleet:
    """Each rig's file extends a group's, which extends the base. `requests` has what each rig was sent."""

    def __init__(self, folder):
        self.folder, self.requests, self.replies = folder, {}, {}
        self._servers, self._tasks = [], set()
        for name in ("groups", "rigs"):
            (folder / name).mkdir(parents=True)
        (folder / "base.yaml").write_text(_BASE)
        (folder / "groups" / "hall.yaml").write_text(_GROUP)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for server in self._servers:
            server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def write(self, name, api_keys, rig=None):
        text = f"extends: ../groups/hall.yaml\nrig: {rig or name}\napi: {api_keys}\n"
        (self.folder / "rigs" / f"{name}.yaml").write_text(text, encoding="utf-8")

    async def add(self, name, reply=None, host="127.0.0.1", keys=""):
        """`reply` is bytes, or a coroutine function of the two streams. Returns the port."""
        port = await self.serve(name, http(status_of(name)) if reply is None else reply)
        self.write(name, f'{{address: "{host}:{port}", {keys}}}')
        return port

    async def serve(self, name, reply):
        async def answer(reader, writer):
            self._tasks.add(asyncio.current_task())
            ends = OSError, asyncio.IncompleteReadError, asyncio.CancelledError
            with contextlib.closing(writer), contextlib.suppress(*ends):
                self.requests.setdefault(name, []).append((await reader.readuntil(b"\r\n\r\n")).decode())
                if isinstance(self.replies[name], bytes):
                    writer.write(self.replies[name])
                else:
                    await self.replies[name](reader, writer)

        self.replies[name] = reply
        self._servers.append(await asyncio.start_server(answer, "127.0.0.1", 0))
        return self._servers[-1].sockets[0].getsockname()[1]
