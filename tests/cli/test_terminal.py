"""A real miner whose terminal or output stalls, closes or was never there."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from hashrig.testing.pool import LocalPool
from tests.mining.rig import alive, until
from tests.support import HASHRIG

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs POSIX terminals and signals")
pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
EXIT_DEADLINE = 20
# Stands for a login shell that takes no notice of a hang-up, and so passes no signal on.
SHELL = ["sh", "-c", 'trap : HUP; "$@" >"$LOG" 2>&1; true', "sh"]
# If the tests themselves run under nohup, the miner must not inherit that.
ON_A_TERMINAL = ["env", "--default-signal=HUP", "setsid", "--ctty", *SHELL]


@contextlib.asynccontextmanager
async def mining(tmp_path, *launcher, **streams):
    """Gives the process, the miner's pid, and a function that waits for further shares."""
    async with LocalPool("sha256d", difficulty=0.0001) as pool:
        (tmp_path / "rig.yaml").write_text(f"pools: {{url: '{pool.url}', algorithm: sha256d, user: me}}")
        environment = os.environ | {"TERM": "xterm", "LOG": str(tmp_path / "log")}
        process = await asyncio.create_subprocess_exec(
            *launcher, *HASHRIG, "run", tmp_path / "rig.yaml", env=environment, **streams
        )

        async def mines():
            before = pool.accepted
            await until(lambda: pool.accepted > before + 3 or process.returncode is not None)
            assert process.returncode is None

        family = [psutil.Process(process.pid)]
        try:
            await mines()
            family += family[0].children(recursive=True)
            yield process, next(p.pid for p in family if p.cmdline()[0] == sys.executable), mines
        finally:
            for member in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
            await process.wait()


def open_file(pid, number):
    return str(Path(f"/proc/{pid}/fd/{number}").readlink())


async def ends_on_sigterm(process):
    process.terminate()
    return await asyncio.wait_for(process.wait(), EXIT_DEADLINE) == 0


@pytest.fixture
def terminal():
    ends = [os.fdopen(end, "r+b", buffering=0) for end in pty.openpty()]
    with ends[0], ends[1]:
        yield ends


async def test_a_terminal_that_stalls_for_a_while_gets_the_table_and_its_cursor_back(tmp_path, terminal):
    emulator, screen = terminal
    termios.tcflow(screen, termios.TCOOFF)
    os.set_blocking(emulator.fileno(), False)
    shown = bytearray()

    def shows(text):
        shown.extend(emulator.read(1 << 16) or b"")
        return text in shown

    async with mining(tmp_path, stdout=screen, stderr=screen) as (process, _, _):
        termios.tcflow(screen, termios.TCOON)
        await until(lambda: shows(b"using device") and shows(b"By shares"))
        process.terminate()
        await until(lambda: shows(b"\x1b[?25h"), deadline=EXIT_DEADLINE)
        assert await process.wait() == 0


@pytest.mark.parametrize("blocking", [True, pytest.param(False, marks=pytest.mark.full)])
async def test_a_stalled_terminal_holds_up_neither_mining_nor_the_exit(tmp_path, terminal, blocking):
    _, screen = terminal
    termios.tcflow(screen, termios.TCOOFF)
    os.set_blocking(screen.fileno(), blocking)
    async with mining(tmp_path, stdout=screen, stderr=screen) as (process, _, _):
        assert await ends_on_sigterm(process)


async def test_it_mines_with_its_standard_streams_closed(tmp_path):
    async with mining(tmp_path, "sh", "-c", 'exec "$@" <&- >&-', "sh", stderr=subprocess.PIPE) as (
        process,
        pid,
        _,
    ):
        assert [open_file(pid, number) for number in (0, 1)] == [os.devnull] * 2
        assert await ends_on_sigterm(process)
        assert await process.stderr.read() == b""


async def test_a_full_non_blocking_pipe_is_waited_for_and_loses_nothing(tmp_path):
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, bytes(4096))
    async with mining(tmp_path, stdout=writer) as (process, pid, mines):

        def attempts():
            return psutil.Process(pid).io_counters().write_count

        before = attempts()
        await mines()
        await asyncio.sleep(0.3)
        assert attempts() - before < 2000
        text = bytearray()

        def drained():
            with contextlib.suppress(BlockingIOError):
                text.extend(os.read(reader, 1 << 16))
            return b"share accepted" in text

        await until(drained)
        assert b"using device" in text
        assert await ends_on_sigterm(process)
    os.close(reader), os.close(writer)


async def test_sighup_reloads_until_the_terminal_closes_even_if_output_goes_elsewhere(tmp_path, terminal):
    emulator, screen = terminal
    async with mining(tmp_path, *ON_A_TERMINAL, stdin=screen) as (_, pid, mines):
        os.kill(pid, signal.SIGHUP)
        await until(lambda: "config reloaded" in (tmp_path / "log").read_text())
        await mines()
        emulator.close()
        await until(lambda: not alive(pid), deadline=EXIT_DEADLINE)
    assert "final summary" in (tmp_path / "log").read_text()


async def test_under_nohup_it_outlives_its_terminal(tmp_path, terminal):
    emulator, screen = terminal
    async with mining(tmp_path, *ON_A_TERMINAL, "nohup", stdin=screen) as (_, pid, mines):
        emulator.close()
        os.kill(pid, signal.SIGHUP)
        await until(lambda: "config reloaded" in (tmp_path / "log").read_text())
        await asyncio.sleep(0.6)
        await mines()
        assert alive(pid)
