"""The cache and state folders, atomic writes, and files that are stored with a checksum."""

import contextlib
import getpass
import hashlib
import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import platformdirs

_SEAL = b"hashrig sealed 1\n"
_PIECE_BYTES = 2 << 20
_ABANDONED_AFTER = 3600
_CLOCK_SLACK = 60
_COPIED = ".copied"
_warnings: dict[str, str] = {}
_reported: set[str] = set()


def cache_dir(name: str) -> Path:
    """A folder for what can be made again: compiled kernels, light caches."""
    return _folder("cache", name)


def state_dir(name: str) -> Path:
    """A folder for what is worth keeping: tuning, found blocks, build logs."""
    return _folder("state", name)


def state_dirs_to_read(name: str) -> list[Path]:
    """The places that `state_dir` may have given another process. This makes no folder."""
    fallback = _private_temporary_folder(create=False)
    return [_usual_folder("state") / name, *([fallback / name] if fallback else [])]


def probe_folders() -> None:
    """Find out now, for `new_warnings`, about the folders that only child processes use."""
    cache_dir("kernels")
    state_dir("tuning")


def new_warnings() -> list[str]:
    """A sentence, given only once, for each folder that could not be written. It does not touch the disk."""
    new = [text for text in list(_warnings.values()) if text not in _reported]
    _reported.update(new)
    return new


def _usual_folder(kind: str) -> Path:
    default = platformdirs.user_cache_path if kind == "cache" else platformdirs.user_state_path
    return Path(os.environ.get(f"HASHRIG_{kind.upper()}_DIR") or default("hashrig", appauthor=False))


def _folder(kind: str, name: str) -> Path:
    """The usual folder, or a private temporary one where the usual one cannot be written."""
    usual = _usual_folder(kind) / name
    if _writable(usual):
        return usual
    problem, advice = (
        f"the {kind} folder {usual.parent} cannot be written",
        f"HASHRIG_{kind.upper()}_DIR moves it",
    )
    fallback = _private_temporary_folder()
    if not (fallback and _writable(fallback / name)):
        _warnings[kind] = f"{problem}, so nothing new is stored; {advice}"
        return usual
    _warnings[kind] = (
        f"{problem}, so new files go to {fallback}, which a restart of the machine may empty; {advice}"
    )
    if kind == "state":
        _copy_once(usual, fallback / name)
    return fallback / name


def _copy_once(source: Path, target: Path) -> None:
    """Make a read-only folder's files readable in the folder that replaces it.

    Each version of a file is copied once, so that one that is later renamed or deleted there does not return.
    """
    try:
        files = [(file, file.stat()) for file in source.iterdir() if file.is_file()]
    except OSError:
        return
    records = target.parent / _COPIED
    for file, found in files:
        record = records / hashlib.sha256(os.fsencode(f"{file} {found.st_mtime_ns}")).hexdigest()
        copy = target / file.name
        try:
            if not record.exists():
                if not copy.exists() or copy.stat().st_mtime < found.st_mtime:
                    with file.open("rb") as original, _replacing(copy) as new:
                        shutil.copyfileobj(original, new)
                    os.utime(copy, ns=(found.st_atime_ns, found.st_mtime_ns))
                records.mkdir(exist_ok=True)
                record.touch()
        except OSError as error:
            _warnings[str(file)] = (
                f"{file} is not used, since it cannot be copied to {target}: {error.strerror}"
            )


def _writable(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder.is_dir() and os.access(folder, os.W_OK)


def _private_temporary_folder(create: bool = True) -> Path | None:
    """Compiled code is loaded from here, so a folder that another user could have planted is refused."""
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    try:
        folder = Path(tempfile.gettempdir()) / f"hashrig-{user}"
        if create:
            folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError:
        return None
    foreign = isinstance(user, int) and (found.st_uid != user or found.st_mode & 0o077)
    return folder if stat.S_ISDIR(found.st_mode) and not foreign else None


def write_atomically(path: Path, *parts: bytes) -> None:
    """Replace `path` in one step. On OSError (a full disk, say) the old file stands and nothing is left."""
    with _replacing(path) as file:
        file.writelines(parts)


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    _remove_abandoned(path.parent)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".hashrig-{os.getpid()}-", suffix=".part")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(name).replace(path)
    except BaseException:
        Path(name).unlink(missing_ok=True)
        raise


def _remove_abandoned(folder: Path) -> None:
    """Remove the temporary files that a killed writer left behind."""
    for part in folder.glob(".hashrig-*.part"):
        with contextlib.suppress(OSError):
            if time.time() - part.stat().st_mtime > _ABANDONED_AFTER and not _has_writer(part):
                part.unlink()


def _has_writer(part: Path) -> bool:
    """A file also looks old when the clock has jumped. Windows itself refuses to delete an open one."""
    with contextlib.suppress(ProcessLookupError, ValueError, OverflowError):
        if sys.platform != "win32":
            os.kill(int(part.name.split("-")[1]), 0)
            return True
    return False


def write_sealed(path: Path, data: bytes) -> None:
    """Store `data` under a checksum that also covers the file's name."""
    write_atomically(path, _SEAL, _checksum(path, data), data)


def read_sealed(path: Path) -> bytes | None:
    """What `write_sealed` stored, or None if the file is missing, damaged or of another format."""
    try:
        with path.open("rb") as file:
            seal, checksum, data = file.read(len(_SEAL)), file.read(32), file.read()
    except OSError:
        return None
    if seal != _SEAL or checksum != _checksum(path, data):
        return None
    with contextlib.suppress(OSError):
        path.touch()
    return data


def read_sealed_in_pieces(path: Path) -> Iterator[bytes]:
    """Like `read_sealed`, in little memory. Raises OSError; for a damaged file, after the last piece."""
    digest = hashlib.sha256(path.name.encode())
    with path.open("rb") as file:
        seal, checksum = file.read(len(_SEAL)), file.read(32)
        while piece := file.read(_PIECE_BYTES):
            digest.update(piece)
            yield piece
    if (seal, checksum) != (_SEAL, digest.digest()):
        raise OSError(f"{path} is damaged")
    with contextlib.suppress(OSError):
        path.touch()


def _checksum(path: Path, data: bytes) -> bytes:
    digest = hashlib.sha256(path.name.encode())
    digest.update(data)
    return digest.digest()


def recency(path: Path) -> tuple[bool, float]:
    """A key that sorts files from the oldest. A time in the future was given before the clock went back."""
    used = path.stat().st_mtime
    return used < time.time() + _CLOCK_SLACK, used


def keep_newest(folder: Path, pattern: str, count: int, size: float = float("inf")) -> None:
    """Delete all but the `count` most recently used files, or fewer once they add up to `size` bytes."""
    with contextlib.suppress(OSError):
        for place, path in enumerate(sorted(folder.glob(pattern), key=recency, reverse=True)):
            if place >= count or size <= 0:
                path.unlink()
            else:
                size -= path.stat().st_size
