"""A child process's end of the socket to its parent. The child ends when the parent does."""

import ctypes
import os
import pickle
import select
import signal
import socket
import struct
import sys
import threading
import time
from dataclasses import dataclass, field
from typing import NoReturn

LENGTH = struct.Struct("<Q")
_PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Answer:
    """The reply to a question, in either direction."""

    value: object = field(repr=False)
    error: str = ""


@dataclass(frozen=True)
class Notice:
    """A warning for the operator."""

    text: str


@dataclass(frozen=True)
class Alive:
    """A sign of progress, which renews the parent's time-out."""


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def leave(status: int = 0) -> NoReturn:
    """Exit with no clean-up, which could wait for ever on a kernel that never ends."""
    os._exit(status)


class Channel:
    """Any thread may send, and one thread receives. When the parent is gone, the process exits."""

    def __init__(self, pipe: socket.socket) -> None:
        self._pipe = pipe
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        data = frame(message)
        try:
            with self._sending:
                self._pipe.sendall(data)
        except OSError:
            leave()

    def receive(self, timeout: float | None = None) -> object | None:
        """The next message, or None after sleeping for `timeout` seconds."""
        if not select.select([self._pipe], [], [], timeout)[0]:
            return None
        (size,) = LENGTH.unpack(self._read(LENGTH.size))
        message: object = pickle.loads(self._read(size))
        return message

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            try:
                count = self._pipe.recv_into(rest)
            except OSError:
                count = 0
            if not count:
                leave()
            rest = rest[count:]
        return data


_parent: Channel | None = None


def connect() -> Channel:
    """The first thing that a module started by `Child.start` does."""
    global _parent
    _die_with(int(sys.argv[1]))
    if sys.platform == "win32":
        pipe = socket.fromshare(sys.stdin.buffer.read())
    else:
        pipe = socket.socket(fileno=os.dup(sys.stdin.fileno()))
    pipe.setblocking(True)
    _parent = Channel(pipe)
    return _parent


def notify_parent(text: str) -> None:
    if _parent:
        _parent.send(Notice(text))


def keep_alive(*_: object) -> None:
    """Tell the parent, if this process has one, that a long call is making progress."""
    if _parent:
        _parent.send(Alive())


def _die_with(parent: int) -> None:
    """Linux kills this process with its parent, even when it is stopped or inside a driver."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:
            leave()
    else:
        threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: int) -> None:
    if sys.platform == "win32":
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
    else:
        while os.getppid() == parent:
            time.sleep(0.5)
    leave()
