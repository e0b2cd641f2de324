"""Keeps the caches of compiled kernels, ours and PoCL's, whole and small, and lets processes share them."""

import contextlib
import hashlib
import math
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import filelock

from hashrig import storage

PROGRAMS_ON_DISK = 200
_LONGEST_WAIT = 120.0
_LOCKS = 256
_LEFT_BEHIND_AFTER = 600.0


@contextlib.contextmanager
def one_at_a_time(purpose: str, *key: object) -> Iterator[None]:
    """Let one process compile a program, while others that need the same one wait and then find it cached.

    If the lock cannot be had, the caller goes on without it, which costs only a second compilation.
    """
    number = int.from_bytes(hashlib.sha256(repr(key).encode()).digest()) % _LOCKS
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError, NotImplementedError):
            lock = filelock.FileLock(storage.cache_dir("locks") / f"{purpose}-{number}", _LONGEST_WAIT)
            held.enter_context(lock)
        yield


def clear(before: float = math.inf) -> None:
    """Forget the kernels that were compiled before this time. Other processes may be writing later ones."""
    for path in [*storage.cache_dir("kernels").glob("*.bin"), *_pocl_programs()]:
        with contextlib.suppress(OSError):
            # Our own binaries are touched at each use, and are never read before they are whole.
            if path.suffix == ".bin":
                path.unlink()
            elif min(map(storage.recency, (path, *path.iterdir()))) < (True, before):
                shutil.rmtree(path)


def tidy_pocl() -> None:
    """PoCL never deletes a program, and fails on the empty files that a power cut can leave."""
    last_used: dict[Path, tuple[bool, float]] = {}
    for program in _pocl_programs():
        with contextlib.suppress(OSError):
            if any(file.suffix in (".bc", ".so") and not file.stat().st_size for file in program.rglob("*")):
                shutil.rmtree(program)
            else:
                last_used[program] = max(map(storage.recency, (program, *program.iterdir())))
    for program in sorted(last_used, key=last_used.__getitem__)[:-PROGRAMS_ON_DISK]:
        shutil.rmtree(program, ignore_errors=True)
    for file in storage.cache_dir("pocl").glob("temp*"):
        with contextlib.suppress(OSError):
            if time.time() - file.stat().st_mtime > _LEFT_BEHIND_AFTER:
                file.unlink()


def _pocl_programs() -> list[Path]:
    try:
        return list(storage.cache_dir("pocl").glob("??/*"))
    except OSError:
        return []
