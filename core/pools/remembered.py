"""Each pool's detected dialect on disk, so that a restart sends it no request in another."""

import asyncio
import contextlib
import json
from concurrent.futures import Future
from hashlib import sha256
from pathlib import Path

from hashrig import storage
from hashrig.pools import Context
from hashrig.tasks import in_thread, in_thread_within

FORMAT_VERSION = 1
_POOLS_KEPT = 1000
_DISK_SECONDS = 1.0
"""The file only saves time, so a disk that hangs is not waited for."""


class RememberedDialect:
    def __init__(self, context: Context) -> None:
        self._pool = f"{context.algorithm.format.family} {context.pool.address.endpoint}"
        self._file_name = f"{sha256(self._pool.encode()).hexdigest()[:16]}.json"
        self._stored: str | None = None
        self._writing: Future[None] | None = None

    async def load(self) -> str | None:
        """The dialect's name, or None if the file is missing, damaged or of another version."""
        with contextlib.suppress(OSError, ValueError, RecursionError):
            document = await in_thread_within(lambda: json.loads(self._path().read_bytes()), _DISK_SECONDS)
            match document:
                case {"version": version, "dialect": str(name)} if version == FORMAT_VERSION:
                    self._stored = name
        return self._stored

    def save(self, name: str) -> None:
        if name != self._stored:
            self._stored, self._writing = name, in_thread(lambda: self._write(name))

    async def close(self) -> None:
        if self._writing:
            await asyncio.wait([asyncio.wrap_future(self._writing)], timeout=_DISK_SECONDS / 4)

    def _path(self) -> Path:
        return storage.state_dir("dialects") / self._file_name

    def _write(self, name: str) -> None:
        document = {"version": FORMAT_VERSION, "pool": self._pool, "dialect": name}
        with contextlib.suppress(OSError):
            storage.write_atomically(path := self._path(), json.dumps(document).encode())
            storage.keep_newest(path.parent, "*.json", _POOLS_KEPT)
