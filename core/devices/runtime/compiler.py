"""Builds programs, and keeps the binaries on disk under a checksum."""

import contextlib
import hashlib
import re
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import pyopencl as cl

from hashrig import storage
from hashrig.devices.info import OLD_POCL, BuildError, DeviceInfo
from hashrig.devices.runtime import kernel_cache
from hashrig.devices.runtime.ptx import bound_registers, resident_groups, retarget
from hashrig.text import printable

BUILD_OPTIONS = ("-cl-std=CL1.2", "", "-cl-std=CL2.0")
"""They are tried in order, since each has been refused by some compiler."""
_RECENT = 600.0
LOGS_ON_DISK = 20


def build(
    context: cl.Context, info: DeviceInfo, source: str, notice: Callable[[str], None], ptx_target: str = ""
) -> cl.Program:
    paths = _paths(info, source, ptx_target)
    if stored := _load_binary(context, paths):
        return stored
    with kernel_cache.one_at_a_time("build", *paths.values()):
        return _load_binary(context, paths) or _build_source(context, info, source, notice, ptx_target)


def recently_used(info: DeviceInfo, source: str, ptx_target: str) -> bool:
    """Whether a process has just built or loaded this program, so that the driver's own cache has it too."""
    for path in _paths(info, source, ptx_target).values():
        with contextlib.suppress(OSError):
            return 0 <= time.time() - path.stat().st_mtime < _RECENT
    return False


def _paths(info: DeviceInfo, source: str, ptx_target: str) -> dict[str, Path]:
    folder = storage.cache_dir("kernels")
    first = ["-cl-std=CL3.0"] if info.shuffles_need_c3 and "#define ON_GPU 1\n" in source else []
    return {
        options: folder / f"{_key(info, options + ptx_target, source)}.bin"
        for options in (*first, *BUILD_OPTIONS)
    }


def _load_binary(context: cl.Context, paths: dict[str, Path]) -> cl.Program | None:
    for options, path in paths.items():
        if binary := storage.read_sealed(path):
            with contextlib.suppress(cl.Error):
                return _compile(cl.Program(context, context.devices, [binary]), options)
    return None


def _build_source(
    context: cl.Context, info: DeviceInfo, source: str, notice: Callable[[str], None], ptx_target: str
) -> cl.Program:
    failures: list[tuple[str, str]] = []
    paths = _paths(info, source, ptx_target)
    if not _binaries_help(info):
        kernel_cache.tidy_pocl()
    for options, path in paths.items():
        try:
            built = _compile(cl.Program(context, source), options)
            binary = retarget(built.binaries[0], ptx_target) if ptx_target else None
            if groups := resident_groups(source):
                binary = bound_registers(binary or built.binaries[0], groups)
            if binary:
                built = _compile(cl.Program(context, context.devices, [binary]), options)
        except (cl.Error, ValueError) as error:
            failures.append((options, str(error)))
            continue
        if failures:
            notice(f"built with options '{options}' after a failure: {_report(info, source, failures)}")
        if _binaries_help(info):
            with contextlib.suppress(OSError, cl.Error):
                storage.write_sealed(path, binary or built.binaries[0])
                storage.keep_newest(path.parent, "*.bin", kernel_cache.PROGRAMS_ON_DISK)
        return built
    raise BuildError(f"the kernel does not build on {info.name}: {_report(info, source, failures)}")


def _binaries_help(info: DeviceInfo) -> bool:
    """Asked for a binary, PoCL compiles every kernel once more, for nothing: it keeps its own cache."""
    return not info.platform.startswith(("Portable Computing Language", "Oclgrind"))


def _compile(program: cl.Program, options: str) -> cl.Program:
    with warnings.catch_warnings(action="ignore"):
        program.build(options=options.split(), cache_dir=False)  # type: ignore[arg-type]
    return program


def _key(info: DeviceInfo, options: str, source: str) -> str:
    parts = (info.name, info.platform, info.driver, info.limits.address_bits, options, source)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _report(info: DeviceInfo, source: str, failures: list[tuple[str, str]]) -> str:
    """The first error, and where the whole log is."""
    first_log = failures[0][1]
    error = re.search(r"^.*\b(error|fatal)\b.*$", first_log, re.IGNORECASE | re.MULTILINE)
    summary = printable((error[0] if error else first_log).strip())
    if "unknown target CPU" in summary:
        summary += f"; {OLD_POCL}"
    path = storage.state_dir("build-logs") / f"{_key(info, '', source)[:12]}.log"
    log = "".join(f"== {info.name}, {info.driver}, options '{o}'\n{text}\n" for o, text in failures)
    try:
        storage.write_atomically(path, log.encode())
    except OSError as problem:
        return f"{summary} (the whole log could not be kept: {problem.strerror})"
    storage.keep_newest(path.parent, "*.log", LOGS_ON_DISK)
    return f"{summary} (the whole log is in {path})"
