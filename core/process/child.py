"""The parent's end of a child process. Nothing here waits without limit, whatever the child does."""

import asyncio
import contextlib
import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Self

import psutil

from hashrig.process.channel import LENGTH, frame

_WAIT_FOR_DEATH = 0.4
_KILLED = (signal.SIGTERM,) if sys.platform == "win32" else (-9, -signal.SIGTERM)
_POLL = 0.5
_OUTPUT_KEPT = 16_384


class Silent(Exception):
    """The child sent nothing for longer than its time-out."""


class Child:
    """A module that a fresh interpreter runs. Leaving `async with` ends it."""

    def __init__(
        self,
        process: asyncio.subprocess.Process,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        on_output: Callable[[str], object],
    ) -> None:
        self._process, self._reader, self._writer = process, reader, writer
        self.pid = process.pid
        self.timeout = 60.0
        """Seconds of silence after which `messages` gives up."""
        self.busy_timeout = 0.0
        """A child that keeps using the CPU or the disk may be silent for this long instead."""
        self.output = ""
        """The end of what it has printed. Drivers print, and that may explain a crash."""
        self._reading_output = asyncio.create_task(self._read_output(on_output))

    @classmethod
    async def start(
        cls, module: str, env: Mapping[str, str] | None = None, on_output: Callable[[str], object] = len
    ) -> Self:
        """The module calls `channel.connect()`. Raises OSError if no process or descriptor can be had."""
        command = [sys.executable, "-P", "-m", module, str(os.getpid())]
        environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ, **(env or {})}
        ours, theirs = socket.socketpair()
        if sys.platform == "win32":  # There the pair is TCP, which would hold back small messages.
            for end in (ours, theirs):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with theirs:
            reader, writer = await asyncio.open_connection(sock=ours)
            try:
                process = await _spawn(command, environment, theirs)
            except BaseException:
                writer.close()
                raise
        return cls(process, reader, writer, on_output)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.end()

    @property
    def status(self) -> int | None:
        """Its exit status, or the negated number of the signal that ended it. None while it runs."""
        return self._process.returncode

    @property
    def crashed(self) -> bool:
        """Whether it has ended badly by itself, as opposed to having been killed."""
        return self.status not in (None, 0, *_KILLED)

    def send(self, message: object) -> None:
        """Never blocks: what a stopped child does not read waits in memory until it is replaced."""
        if not self._writer.is_closing():
            self._writer.write(frame(message))

    async def messages(self) -> AsyncIterator[object]:
        """Yield what the child sends until it ends. Raises Silent."""
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                (size,) = LENGTH.unpack(await self._read(LENGTH.size))
                yield pickle.loads(await self._read(size))
        # A process closes its socket a moment before its exit status is known.
        await asyncio.wait([self._reading_output], timeout=_WAIT_FOR_DEATH)

    async def _read(self, size: int) -> bytes:
        # Counting polls leaves out any time in which the parent itself stood still.
        polls = idle_polls = 0
        activity = None
        while idle_polls * _POLL < self.timeout and polls * _POLL < max(self.timeout, self.busy_timeout):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_POLL):
                    return await self._reader.readexactly(size)
            before, activity = activity, self._activity() if self.busy_timeout else None
            polls, idle_polls = polls + 1, idle_polls + 1 if before in (None, activity) else 0
        raise Silent(f"no sign of progress for {polls * _POLL:g} s")

    def _activity(self) -> object:
        """A value that changes whenever the process runs, however slowly the machine lets it."""
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.pid)
            return process.cpu_times(), process.num_ctx_switches()
        return None

    async def _read_output(self, on_output: Callable[[str], object]) -> None:
        assert self._process.stdout
        while data := await self._process.stdout.read(4096):
            on_output(text := data.decode(errors="replace"))
            self.output = (self.output + text)[-_OUTPUT_KEPT:]

    async def end(self) -> str:
        """Kill the child and whatever it started, and say how it ended."""
        self._kill()
        self._writer.transport.abort()
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_WAIT_FOR_DEATH):
                    await self._process.wait()
                    await asyncio.wait([self._reading_output])
        finally:
            self._reading_output.cancel()
            if sys.platform == "win32":
                # A program that the child started may hold its pipes. Left open, they fail at the exit.
                self._process._transport.close()  # type: ignore[attr-defined]
        if (status := self.status) is None:
            logging.getLogger(__name__).warning("a killed process has not ended yet (pid %d)", self.pid)
            return "it has not ended"
        how = f"exit status {status}" if status >= 0 else f"signal {-status}, {signal.strsignal(-status)}"
        last_lines = [line for line in self.output.splitlines() if line.strip()][-3:]
        return f"{how}; its last words: {' | '.join(last_lines)}" if last_lines else how

    def _kill(self) -> None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                if self.status is None:
                    os.kill(self.pid, signal.SIGTERM)  # It ends at once, with that number as its exit status.
            elif self.status is None or not self._reading_output.done():
                os.killpg(self.pid, signal.SIGKILL)


async def _spawn(
    command: list[str], environment: dict[str, str], pipe: socket.socket
) -> asyncio.subprocess.Process:
    """In a process group of its own, Ctrl-C reaches the child only through its parent."""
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
