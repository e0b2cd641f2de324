"""The Windows archive under Wine, in a folder whose name has spaces and letters beyond ASCII."""

import json
import shutil
import signal
import threading
import urllib.request
import zipfile

import pytest

from hashrig import __version__
from tests.deploy import wine
from tests.deploy.helpers import wait_for

pytestmark = [pytest.mark.full, pytest.mark.timeout(1200)]

AWKWARD = "Майнер für 挖矿"
CHILD = """
import asyncio, functools, socket
from hashrig.process.calls import SERVER, call
from hashrig.process.child import Child

async def main():
    async with await Child.start(SERVER) as child:
        ours = child._writer.get_extra_info("socket").getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
        ask = "__import__('hashrig.process.channel').process.channel._parent._pipe.getsockopt(6, 1)"
        print("no delay:", bool(ours), bool(await call(child, functools.partial(eval, ask), 60)))
    print("ended:", child.status is not None, "crashed:", child.crashed)

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def folder(dist):
    with wine.windows():
        shutil.rmtree(place := wine.PREFIX / "drive_c" / AWKWARD, ignore_errors=True)
        with zipfile.ZipFile(dist / f"hashrig-{__version__}-windows-x86_64.zip") as archive:
            archive.extractall(place)
        yield place / f"hashrig-{__version__}"


def test_it_has_every_library_that_windows_needs(folder):
    assert "No broken requirements" in wine.wine(folder / "runtime/python.exe", "-m", "pip", "check")


def test_the_start_script_asks_to_be_edited(folder):
    assert "Edit start.bat first" in wine.wine("cmd", "/c", r".\start.bat", cwd=folder)


def test_a_child_gets_small_messages_at_once_and_its_end_is_no_crash(folder):
    said = wine.wine(folder / "runtime/python.exe", "-c", CHILD)
    assert said.splitlines() == ["no delay: True True", "ended: True crashed: False"]


def test_the_demo_with_a_dataset(folder):
    assert "the demo worked" in wine.wine(folder / "hashrig.exe", "demo", "-a", "ethash", "--seconds", 1)


def test_the_dashboard_a_killed_worker_a_reload_and_ctrl_c(folder, start_pool, port):
    first, second, config, screen = start_pool(), start_pool(), folder / f"{AWKWARD}.yaml", []

    def configure(pool):
        """As Notepad saves it."""
        config.write_text(
            f"rig: {AWKWARD}\npools: [{{url: '{pool.url}', algorithm: sha256d, user: wallet}}]\n"
            f"api: {{listen: '127.0.0.2:{port}', token: a-token}}\nlog: {{file: '{AWKWARD}.log'}}\n",
            encoding="utf-8-sig",
            newline="\r\n",
        )

    def ask(path, method="GET"):
        headers = {"Authorization": "Bearer a-token"}
        request = urllib.request.Request(f"http://127.0.0.2:{port}{path}", headers=headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
            return reply.headers.get_content_type(), reply.read().decode()

    def while_running(condition):
        wait_for(lambda: miner.poll() is not None or condition())
        assert miner.poll() is None, "".join(screen)

    configure(first)
    miner = wine.start("hashrig.exe", "run", config.name, cwd=folder)
    threading.Thread(target=screen.extend, args=[miner.stdout], daemon=True).start()
    while_running(lambda: first.accepted)
    assert [ask(path)[0] for path in ("/", "/static/main.js")] == ["text/html", "text/javascript"]

    [worker] = wine.processes("hashrig.mining.worker")
    worker.kill()
    while_running(lambda: "".join(screen).count("self-test passed") == 2)

    configure(second)
    ask("/api/v1/reload", "POST")
    while_running(lambda: second.accepted)
    status = json.loads(ask("/api/v1/status")[1])
    assert (status["rig"], status["config"]["reloads"], status["totals"]["restarts"]) == (AWKWARD, 1, 1)

    # Wine turns SIGINT into the console's Ctrl-C, which reaches both the launcher and Python.
    for process in wine.processes(config.name):
        process.send_signal(signal.SIGINT)
    assert miner.wait(60) == 0, "".join(screen)
    assert "final summary" in (folder / f"{AWKWARD}.log").read_text()
    # Under Wine, Python's own signal handler sometimes cannot write to the loop's socket, and says so.
    shown = "".join(screen)
    assert shown.count("Traceback") == shown.count("signal wakeup fd"), shown
    wait_for(lambda: not wine.processes("python.exe"), 30)
