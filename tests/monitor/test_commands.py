"""`hashrig run` and `hashrig demo` as real processes."""

import asyncio
import contextlib
import json
import signal
import socket
import subprocess

from hashrig.testing.pool import LocalPool
from tests.mining.rig import Rig, entry
from tests.monitor.helpers import BEARER, TOKEN, connected, http
from tests.support import HASHRIG


def port_of(event):
    return int(event["address"].rpartition(":")[2])


async def test_a_rig_mines_with_its_port_taken_and_stops_with_clients_connected(tmp_path):
    async with contextlib.AsyncExitStack() as stack:
        pool = await stack.enter_async_context(LocalPool("sha256d", target=2**256 // 20_000, share_rate=4))
        taken = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        config = {"pools": [entry(pool)], "api": {"listen": taken, "token": TOKEN}}
        rig = await stack.enter_async_context(Rig(tmp_path, config, toy=False))
        await rig.until(lambda: rig.seen("share accepted"))
        (error,) = rig.seen("the API cannot listen", level="error")
        assert f"api.listen: cannot listen on 127.0.0.1:{taken}: the port is in use" in error["problem"]

        config["api"]["listen"] = 0
        rig.reload(config)
        port = port_of((await rig.until(lambda: rig.seen("api listening", kind="http")))[0])
        rig.write(config | {"rig": "renamed"})
        assert (await http(port, "/api/v1/reload", BEARER, "POST")).json["config"]["reloads"] == 2
        status = (await http(port, "/api/v1/status")).json
        assert (status["rig"], status["pid"]) == ("renamed", rig.process.pid)
        rig.file.write_text("pools: [")
        assert "rig.yaml" in (await http(port, "/api/v1/reload", BEARER, "POST")).json["error"]

        for _ in range(20):
            await stack.enter_async_context(connected(port, b"GET /metrics HTTP/1.1\r\n"))
        await rig.stop(pool)
        assert TOKEN not in str(rig.events)


async def test_the_demo_serves_the_dashboard():
    command = [*HASHRIG, "demo", "--dashboard", "--port", "0", "--log-format", "json"]
    demo = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE)
    try:
        while "dashboard" not in (event := json.loads(await demo.stdout.readline())):
            continue
        port = port_of(event)
        assert event["dashboard"] == f"http://127.0.0.1:{port}/"
        assert b"<html" in (await http(port, "/")).body
        assert (await http(port, "/api/v1/status")).json["pools"][0]["name"] == "local"
    finally:
        demo.send_signal(signal.SIGINT)
        await demo.communicate()
