"""Where hashrig keeps files, and writes that leave a whole file or none."""

import contextlib
import getpass
import hashlib
import os
import stat
import tempfile
import time
from pathlib import Path

import platformdirs

_SEAL = b"hashrig sealed 1\n"
_ABANDONED_AFTER = 3600


def cache_dir(name: str) -> Path:
    """A folder for what can be made again: compiled kernels, light caches."""
    return _folder("HASHRIG_CACHE_DIR", platformdirs.user_cache_path("hashrig", appauthor=False), name)


def state_dir(name: str) -> Path:
    """A folder for what is worth keeping: tuning, found blocks, build logs."""
    return _folder("HASHRIG_STATE_DIR", platformdirs.user_state_path("hashrig", appauthor=False), name)


def _folder(variable: str, default: Path, name: str) -> Path:
    """The usual folder, or a private temporary one where the usual one cannot be written."""
    usual = Path(os.environ.get(variable) or default) / name
    if _writable(usual):
        return usual
    spare = _private_temporary_folder()
    return spare / name if spare and _writable(spare / name) else usual


def _writable(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder.is_dir() and os.access(folder, os.W_OK)


def _private_temporary_folder() -> Path | None:
    """Compiled code is loaded from here, so a folder that another user could have planted is refused."""
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    try:
        folder = Path(tempfile.gettempdir()) / f"hashrig-{user}"
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError:
        return None
    foreign = isinstance(user, int) and (found.st_uid != user or found.st_mode & 0o077)
    return folder if stat.S_ISDIR(found.st_mode) and not foreign else None


def write_atomically(path: Path, *parts: bytes) -> None:
    """Replace `path` in one step. On OSError (a full disk, say) the old file stands and nothing is left."""
    _sweep(path.parent)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".hashrig-", suffix=".part")
    try:
        with os.fdopen(handle, "wb") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        Path(name).replace(path)
    except BaseException:
        Path(name).unlink(missing_ok=True)
        raise


def _sweep(folder: Path) -> None:
    """Remove what a writer that was killed left behind."""
    for part in folder.glob(".hashrig-*.part"):
        with contextlib.suppress(OSError):
            if time.time() - part.stat().st_mtime > _ABANDONED_AFTER:
                part.unlink()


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


def _checksum(path: Path, data: bytes) -> bytes:
    digest = hashlib.sha256(path.name.encode())
    digest.update(data)
    return digest.digest()


def keep_newest(folder: Path, pattern: str, count: int) -> None:
    """Delete all but the `count` most recently used files."""
    with contextlib.suppress(OSError):
        for path in sorted(folder.glob(pattern), key=lambda p: p.stat().st_mtime)[:-count]:
            path.unlink()
