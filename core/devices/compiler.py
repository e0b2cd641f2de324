"""Builds programs, and keeps the binaries on disk under a checksum."""

import contextlib
import hashlib
import re
import warnings
from collections.abc import Callable

import pyopencl as cl

from hashrig import storage
from hashrig.devices.info import BuildError, DeviceInfo
from hashrig.text import printable

BUILD_OPTIONS = ("-cl-std=CL1.2", "", "-cl-std=CL2.0")
"""Tried in order: each has been refused by some compiler."""
BINARIES_ON_DISK = 200
LOGS_ON_DISK = 20


def build(context: cl.Context, info: DeviceInfo, source: str, notice: Callable[[str], None]) -> cl.Program:
    failures: list[tuple[str, str]] = []
    folder = storage.cache_dir("kernels")
    paths = {options: folder / f"{_key(info, options, source)}.bin" for options in BUILD_OPTIONS}
    for options, path in paths.items():
        if binary := storage.read_sealed(path):
            with contextlib.suppress(cl.Error):
                return _compile(cl.Program(context, context.devices, [binary]), options)
    for options, path in paths.items():
        try:
            built = _compile(cl.Program(context, source), options)
        except cl.Error as error:
            failures.append((options, str(error)))
            continue
        if failures:
            notice(f"built with options '{options}' after a failure: {_report(info, source, failures)}")
        if _binaries_help(info):
            with contextlib.suppress(OSError, cl.Error):
                storage.write_sealed(path, built.binaries[0])
                storage.keep_newest(folder, "*.bin", BINARIES_ON_DISK)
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
    path = storage.state_dir("build-logs") / f"{_key(info, '', source)[:12]}.log"
    log = "".join(f"== {info.name}, {info.driver}, options '{o}'\n{text}\n" for o, text in failures)
    try:
        storage.write_atomically(path, log.encode())
    except OSError as problem:
        return f"{summary} (the whole log could not be kept: {problem.strerror})"
    storage.keep_newest(path.parent, "*.log", LOGS_ON_DISK)
    return f"{summary} (the whole log is in {path})"
