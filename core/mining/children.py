"""The supervisor's end of a child process. Nothing here waits without limit, whatever the child does."""

import asyncio
import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections import deque
from collections.abc import AsyncIterator

import structlog

from hashrig.mining.link import LENGTH, frame

log = structlog.get_logger()

SLOW_START = 15.0
"""The least silence allowed to a process that is still importing or compiling."""
_WAIT_FOR_DEATH = 0.4
_BEAT = 0.5


class Silent(Exception):
    """The child said nothing for longer than its patience."""


class Child:
    """A module run by a fresh interpreter, which finds its pipe with `Link.to_supervisor()`."""

    def __init__(
        self, process: asyncio.subprocess.Process, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._process, self._reader, self._writer = process, reader, writer
        self.pid = process.pid
        self.patience = SLOW_START
        """Seconds of silence after which `messages` gives up."""
        self._output: deque[str] = deque(maxlen=3)
        self._listening = asyncio.create_task(self._listen())

    @classmethod
    async def start(cls, module: str) -> "Child":
        """Raises OSError when the system has no process or descriptor to spare."""
        command = [sys.executable, "-P", "-m", module, str(os.getpid())]
        environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
        ours, theirs = socket.socketpair()
        with theirs:
            reader, writer = await asyncio.open_connection(sock=ours)
            try:
                process = await _spawn(command, environment, theirs)
            except BaseException:
                writer.close()
                raise
        return cls(process, reader, writer)

    @property
    def crashed(self) -> bool:
        """Whether it has ended badly by itself, as opposed to having been killed."""
        return self._process.returncode not in (None, 0, -9, -signal.SIGTERM)

    def send(self, message: object) -> None:
        """Never blocks: what a stopped child does not read waits in memory until it is replaced."""
        if not self._writer.is_closing():
            self._writer.write(frame(message))

    async def messages(self) -> AsyncIterator[object]:
        """What the child sends until it ends. Raises Silent."""
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                (size,) = LENGTH.unpack(await self._read(LENGTH.size))
                yield pickle.loads(await self._read(size))

    async def _read(self, size: int) -> bytes:
        # Silence is counted in beats, so that time in which the supervisor itself stood still is not.
        beats = 0
        while beats * _BEAT < self.patience:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_BEAT):
                    return await self._reader.readexactly(size)
            beats += 1
        raise Silent(f"no sign of progress for {self.patience:g} s")

    async def _listen(self) -> None:
        """Drivers print. Their words go through the log, and the last of them explain a crash."""
        assert self._process.stdout
        while data := await self._process.stdout.read(4096):
            lines = [line for line in data.decode(errors="replace").splitlines() if line.strip()]
            self._output.extend(lines)
            log.debug("process output", pid=self.pid, text=" | ".join(lines))

    async def end(self) -> str:
        """Kill the child and whatever it started, and say how it ended."""
        self._kill()
        self._writer.transport.abort()
        try:
            async with asyncio.timeout(_WAIT_FOR_DEATH):
                status = await self._process.wait()
                await asyncio.wait([self._listening])
        except TimeoutError:
            log.warning("a killed process has not ended yet; going on without it", pid=self.pid)
            return "it has not ended"
        finally:
            self._listening.cancel()
        how = f"exit status {status}" if status >= 0 else f"signal {-status}, {signal.strsignal(-status)}"
        return f"{how}; its last words: {' | '.join(self._output)}" if self._output else how

    def _kill(self) -> None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self._process.kill()
            elif self._process.returncode is None or not self._listening.done():
                os.killpg(self.pid, signal.SIGKILL)


async def _spawn(
    command: list[str], environment: dict[str, str], pipe: socket.socket
) -> asyncio.subprocess.Process:
    """In a process group of its own, Ctrl-C reaches the child only through the supervisor."""
    output, errors = subprocess.PIPE, subprocess.STDOUT
    if sys.platform == "win32":
        # A virtual environment's python.exe is only a launcher, and the socket needs the real process.
        command[0] = getattr(sys, "_base_executable", sys.executable)
        process = await asyncio.create_subprocess_exec(
            *command,
            env={**environment, "__PYVENV_LAUNCHER__": sys.executable},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,
        )
        assert process.stdin
        process.stdin.write(pipe.share(process.pid))
        process.stdin.close()
        return process
    return await asyncio.create_subprocess_exec(
        *command, env=environment, stdin=pipe.fileno(), stdout=output, stderr=errors, process_group=0
    )


class Backoff:
    """Pauses between restarts: longer after each short life, and short again after a long one."""

    FIRST, LONGEST, WORTHWHILE = 0.25, 60.0, 5.0

    def __init__(self) -> None:
        self._next = self.FIRST

    def after(self, useful_seconds: float) -> float:
        if useful_seconds >= min(self._next, self.WORTHWHILE):
            self._next = self.FIRST
        pause, self._next = self._next, min(self.LONGEST, self._next * 2)
        return pause
