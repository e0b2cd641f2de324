"""A child process's end of the pipe to the supervisor, and its promise not to outlive it."""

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
from typing import NoReturn

LENGTH = struct.Struct("<Q")
_PR_SET_PDEATHSIG = 1


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def leave(status: int = 0) -> NoReturn:
    """Exit with no clean-up, which could wait for ever on a kernel that never ends."""
    os._exit(status)


class Link:
    """Any thread may send; one thread receives. When the supervisor is gone, the process exits."""

    def __init__(self, pipe: socket.socket) -> None:
        self._pipe = pipe
        self._sending = threading.Lock()

    @classmethod
    def to_supervisor(cls) -> "Link":
        """The link of a process that `children.Child` started."""
        _die_with(int(sys.argv[1]))
        if sys.platform == "win32":
            pipe = socket.fromshare(sys.stdin.buffer.read())
        else:
            pipe = socket.socket(fileno=os.dup(sys.stdin.fileno()))
        pipe.setblocking(True)
        return cls(pipe)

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


def _die_with(parent: int) -> None:
    """Linux kills this process with its parent, even when it is stopped or inside a driver."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:
            leave()
    else:
        threading.Thread(target=_outwait, args=(parent,), daemon=True).start()


def _outwait(parent: int) -> None:
    if sys.platform == "win32":
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
    else:
        while os.getppid() == parent:
            time.sleep(0.5)
    leave()
