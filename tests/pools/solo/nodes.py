"""Real nodes on regtest. They listen on loopback only, and look for no peers."""

import base64
import contextlib
import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from tests.support import ROOT, program

_BCOIN = "1.0.2"
# Its connect() would start peer networking, so only open() is called. It ends with the tests' process.
_RUN_BCOIN = """
process.stdin.on('end', () => process.exit()).resume();
const httpPort = Number(process.argv[1]);
new (require('bcoin').FullNode)({
  network: 'regtest', memory: true, workers: false, listen: false,
  httpHost: '127.0.0.1', httpPort, apiKey: 'sesame',
}).open();
"""


class NodeError(Exception):
    pass


@dataclass
class Node:
    port: int
    cookie: Path | None = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def login(self):
        return {"cookie_file": str(self.cookie)} if self.cookie else {"user": "x", "password": "sesame"}

    def __call__(self, method, *params):
        secret = base64.b64encode(self.cookie.read_bytes() if self.cookie else b"x:sesame").decode()
        body = json.dumps({"id": 1, "method": method, "params": params}).encode()
        headers = {"Authorization": f"Basic {secret}", "Content-Type": "application/json"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = opener.open(urllib.request.Request(self.url, body, headers), timeout=300)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            reply = json.load(response)
        if reply.get("error"):
            raise NodeError(reply["error"])
        return reply["result"]


def wait_for(condition, process=None):
    deadline = time.monotonic() + 240
    while time.monotonic() < deadline:
        assert process is None or process.poll() is None, f"{process.args} ended"
        with contextlib.suppress(OSError, NodeError):
            if condition():
                return
        time.sleep(0.1)
    raise AssertionError("waited in vain")


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def _installed_bcoin():
    """Installs beside the final folder and renames, so that two test processes cannot see half of it."""
    folder = ROOT / ".tools" / f"bcoin-{_BCOIN}"
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as temporary:
            staging = Path(temporary) / "bcoin"
            staging.mkdir()
            (staging / "package.json").write_text('{"private": true, "overrides": {"leveldown": "6.1.1"}}')
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
            subprocess.run([program("npm"), "install", *options, f"bcoin@{_BCOIN}"], cwd=staging, check=True)
            with contextlib.suppress(OSError):
                staging.rename(folder)
    return folder


@contextlib.contextmanager
def bcoin():
    folder, node = _installed_bcoin(), Node(*free_ports(1))
    command, environment = (
        [program("node"), "-e", _RUN_BCOIN, str(node.port)],
        {**os.environ, "NODE_BACKEND": "js"},
    )
    with running(command, cwd=folder, env=environment, stdin=subprocess.PIPE) as process:
        wait_for(lambda: node("getblockcount") == 0, process)
        yield node


@contextlib.contextmanager
def _one_litecoind(folder, port, *options):
    folder.mkdir()
    node = Node(port, folder / "regtest" / ".cookie")
    alone = ["-regtest", "-dnsseed=0", "-discover=0", "-listenonion=0", "-upnp=0", "-printtoconsole=0"]
    rpc = ["-rpcbind=127.0.0.1", "-rpcallowip=127.0.0.1", f"-rpcport={port}"]
    command = [program("litecoind"), f"-datadir={folder}", *alone, *rpc, *options]
    with running(command, env={**os.environ, "HOME": str(folder)}) as process:
        wait_for(lambda: node("getblockcount") == 0, process)
        yield node, process


@contextlib.contextmanager
def litecoind(folder):
    """It gives no templates without a peer, so it gets one on loopback."""
    first, second, peers, onion = free_ports(4)
    listening = ["-connect=0", "-listen=1", f"-bind=127.0.0.1:{peers}", f"-bind=127.0.0.1:{onion}=onion"]
    dialling = ["-listen=0", "-disablewallet", f"-connect=127.0.0.1:{peers}"]
    with (
        _one_litecoind(folder / "node", first, *listening) as (node, process),
        _one_litecoind(folder / "peer", second, *dialling),
    ):
        wait_for(lambda: node("getconnectioncount"), process)
        yield node
