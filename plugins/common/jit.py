"""Compiles host hash code with numba. Import this only from modules that are loaded lazily.

numba has no public way to check its cache files, so this uses private names, and its version is bounded.
"""

import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from hashrig import storage

# An installed package's own folder is often read-only, and compiling again takes seconds.
os.environ.setdefault("NUMBA_CACHE_DIR", str(storage.cache_dir("numba")))

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def jit(function: _Function) -> _Function:
    """Machine code, kept on disk where possible, that runs without the interpreter's lock."""
    compiled = numba.njit(nogil=True)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        return cast(_Function, compiled)
    _forgive_faults(compiled._cache)
    _seal(compiled._cache._cache_file)
    return cast(_Function, compiled)


def _seal(files: Any) -> None:
    """numba would run damaged machine code, and get wrong hashes. Keep it under a checksum."""

    def load(name: str) -> object:
        data = storage.read_sealed(Path(files._data_path(name)))
        return None if data is None else pickle.loads(data)

    def save(name: str, code: object) -> None:
        storage.write_sealed(Path(files._data_path(name)), files._dump(code))

    files._load_data, files._save_data = load, save


def _forgive_faults(cache: Any) -> None:
    """numba raises on a damaged cache file or a full disk. Either should cost only a compilation."""
    load, save = cache.load_overload, cache.save_overload

    def load_or_forget(*arguments: object) -> object:
        try:
            return load(*arguments)
        except Exception:
            with suppress(OSError):
                cache.flush()
            return None

    def save_if_possible(*arguments: object) -> None:
        with suppress(Exception):
            save(*arguments)

    cache.load_overload, cache.save_overload = load_or_forget, save_if_possible
