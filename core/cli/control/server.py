"""The miner's side of the channel. No fault in it reaches the mining."""

import asyncio
import contextlib
import json
import os
import secrets
import socket
import sys
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path

import structlog

from hashrig import storage
from hashrig.cli.control.sockets import FOLDER, PATTERN, address_of
from hashrig.errors import HashrigError
from hashrig.mining.supervisor import Supervisor
from hashrig.monitor.service import Monitor
from hashrig.text import printable

log = structlog.get_logger()

_REQUEST_BYTES = 4096
_REQUEST_SECONDS = 5.0


@contextlib.asynccontextmanager
async def serve_control(supervisor: Supervisor, monitor: Monitor) -> AsyncIterator[None]:
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            path = storage.state_dir(FOLDER) / f"{os.getpid()}-{secrets.token_hex(4)}.sock"
            try:
                listener = stack.enter_context(socket.socket(socket.AF_UNIX))
                _listen(listener, path)
                stack.callback(_remove, path)
                serve = partial(_serve, partial(_answer, supervisor, monitor))
                stack.callback(
                    (await asyncio.start_unix_server(serve, sock=listener, limit=_REQUEST_BYTES)).close
                )
            except OSError as error:
                reason = f"{path.parent}: {error.strerror or error}"
                log.warning("`hashrig status`, `pause` and `resume` cannot reach this miner", reason=reason)
        yield


def _listen(listener: socket.socket, path: Path) -> None:
    if path.parent.stat().st_uid != os.geteuid():
        raise PermissionError("it belongs to another user")
    path.parent.chmod(0o700)
    if path.parent.stat().st_mode & 0o077:
        raise PermissionError("its file system cannot keep other users out")
    for other in path.parent.glob(PATTERN):
        _remove_if_abandoned(other)
    with address_of(path) as address:
        listener.bind(address)
    listener.listen()
    path.chmod(0o600)


def _remove_if_abandoned(path: Path) -> None:
    """A miner that was killed leaves its socket behind."""
    with socket.socket(socket.AF_UNIX) as probe, address_of(path) as address, contextlib.suppress(OSError):
        probe.setblocking(False)
        try:
            probe.connect(address)
        except ConnectionRefusedError:
            path.unlink()


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


async def _serve(
    answer: Callable[[object], str], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.CancelledError):
        async with asyncio.timeout(_REQUEST_SECONDS):
            try:
                reply = f'{{"status": {answer(json.loads(await reader.readline()))}}}'
            except (ValueError, RecursionError):
                reply = json.dumps({"error": "the request is not one short line of JSON"})
            except HashrigError as error:
                reply = json.dumps({"error": str(error)})
            writer.write(f"{reply}\n".encode())
            await writer.drain()


def _answer(supervisor: Supervisor, monitor: Monitor, request: object) -> str:
    """Carry out a request, and return the status after it."""
    match request:
        case {"command": "status"}:
            pass
        case {"command": "pause", "device": str() | None as device}:
            supervisor.pause(_device_id(supervisor, device))
        case {"command": "resume", "device": str() | None as device}:
            supervisor.resume(_device_id(supervisor, device))
        case _:
            raise HashrigError("the miner does not know this request; it may be of another version")
    return monitor.status().model_dump_json()


def _device_id(supervisor: Supervisor, name: str | None) -> str | None:
    devices = supervisor.snapshot().devices
    if not devices:
        raise HashrigError("the rig has not found its cards yet; try again soon")
    ids = {key.lower(): device.id for device in devices for key in (str(device.index), device.id)}
    if name is not None and name.strip().lower() not in ids:
        known = ", ".join(f"{device.index} ({device.id})" for device in devices)
        raise HashrigError(f"there is no card '{printable(name, 60)}'; the rig has {known}")
    return None if name is None else ids[name.strip().lower()]
