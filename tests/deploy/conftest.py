import asyncio
import contextlib
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from hashrig import __version__
from hashrig.testing.pool import LocalPool
from tests.deploy.helpers import DEPLOY, MAMBA
from tests.support import program

collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]


@pytest.fixture(scope="module")
def start_pool():
    """Pools on a loop of their own, which serve while a test waits for a program."""
    loop, stack = asyncio.new_event_loop(), contextlib.AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def start(**options):
        pool = stack.enter_async_context(LocalPool("sha256d", difficulty=0.0001, **options))
        return asyncio.run_coroutine_threadsafe(pool, loop).result()

    yield start
    asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture(scope="module")
def port():
    """A fixed port for rigs at 127.0.0.2 and up. It is held at 127.0.0.1, so no other test is given it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """The folder of archives. HASHRIG_TEST_DIST names one that `make dist` has already filled."""
    if built := os.environ.get("HASHRIG_TEST_DIST"):
        return Path(built).absolute()
    program("micromamba")
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, DEPLOY / "archives" / "make_archives.py", "--output", folder]
    subprocess.run(command, env=os.environ | MAMBA, check=True)
    return folder


@pytest.fixture(scope="session")
def linux_archive(dist):
    return dist / f"hashrig-{__version__}-linux-x86_64.tar.gz"
