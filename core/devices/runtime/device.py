"""One open device: its context, its programs and its memory."""

import contextlib
import linecache
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Self

import numpy as np
import pyopencl as cl

from hashrig.algorithm.plan import Plan, Program
from hashrig.devices.discovery.platforms import discover
from hashrig.devices.info import DeviceError, DeviceInfo, OutOfMemory
from hashrig.devices.runtime import compiler, kernel_cache
from hashrig.devices.runtime.pacing import NANOSECOND, tick_seconds
from hashrig.devices.runtime.planning import full_source, launches_of
from hashrig.process.calls import ChildFailed, in_child
from hashrig.text import printable

_Source = tuple[str, str]
"""A program's whole text, and its PTX target."""

PROGRAMS_IN_MEMORY = 48
_LONGEST_BUILD = 120.0
_LARGEST_FILL = 1 << 30
"""NVIDIA's fill hangs, or loses the context, in a buffer of 8 GiB. Large buffers are touched by a kernel."""
_PAGE = 4096
_CLOCK_CHECK_SECONDS = 0.05
_TOUCH = Program(
    "__kernel void touch(__global uchar *bytes) { bytes[get_global_id(0) * PAGE] = 0; }",
    {"PAGE": _PAGE, "FAST_NVIDIA": 0, "ON_GPU": 0},
)
_STATUS_NAMES = {code: name for name, code in vars(cl.status_code).items() if name.isupper()}
_MEMORY_ERRORS = (
    cl.status_code.INVALID_BUFFER_SIZE,
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
    cl.status_code.OUT_OF_HOST_MEMORY,
    cl.status_code.OUT_OF_RESOURCES,
)


@contextlib.contextmanager
def driver_errors(doing: str, allocating: bool = False) -> Iterator[None]:
    """Turn the driver's errors into ours, naming what was being done."""
    try:
        yield
    except cl.Error as error:
        kind = OutOfMemory if allocating and error.code in _MEMORY_ERRORS else DeviceError
        raise kind(f"{doing} failed: {printable(error)}") from error


def new_kernel(program: cl.Program, name: str) -> cl.Kernel:
    """pyopencl writes Python code for each kernel, and would keep its text until the process ends."""
    kernel = cl.Kernel(program, name)
    for file in list(linecache.cache):
        if "pyopencl invoker" in file:
            linecache.cache.pop(file, None)
    return kernel


def finished(event: cl.Event) -> bool:
    status = event.command_execution_status
    if status < 0:
        raise DeviceError(f"the device failed: {_STATUS_NAMES.get(status, f'error {status}')}")
    return bool(status == cl.command_execution_status.COMPLETE)


def wait(queue: cl.CommandQueue, event: cl.Event) -> None:
    """Sleep until the event is over. `event.wait()` burns a core on NVIDIA, and ignores Ctrl-C."""
    queue.flush()
    pause = 0.0001
    while not finished(event):
        time.sleep(pause)
        pause = min(0.002, pause * 1.5)


def _ticks(first: cl.Event, last: cl.Event) -> int:
    """NVIDIA's driver can say that a later command is over before it has the times of earlier ones."""
    try:
        return int(last.profile.end - first.profile.start)
    except cl.Error as error:
        if error.code != cl.status_code.PROFILING_INFO_NOT_AVAILABLE:
            raise
        return 0


class Device:
    def __init__(self, info: DeviceInfo, handle: cl.Device) -> None:
        self.info = info
        with driver_errors(f"opening {info.name}"):
            self.context = cl.Context([handle])
        self.mining: Plan | None = None
        """The plan whose launches must go on, and whose memory stays taken, while another is loaded."""
        self._programs: dict[_Source, cl.Program] = {}
        self._tick = self._measure_tick() if info.platform.startswith("Apple") else NANOSECOND

    @classmethod
    def open(cls, device_id: str) -> Self:
        found, handles = discover()
        for info in found.devices:
            if info.id == device_id:
                return cls(info, handles[device_id])
        raise DeviceError("; ".join([f"the device {printable(device_id)} is not there", *found.problems]))

    def queue(self) -> cl.CommandQueue:
        with driver_errors("making a command queue"):
            return cl.CommandQueue(self.context, properties=cl.command_queue_properties.PROFILING_ENABLE)

    def seconds(self, first: cl.Event, last: cl.Event) -> float:
        """From the start of one finished command to the end of another, by its own clock; 0 if unknown."""
        return _ticks(first, last) * self._tick

    def _measure_tick(self) -> float:
        """Apple's profiling times are not always in nanoseconds, so compare them with the host's clock."""
        queue, events, times = self.queue(), [], []
        buffer = self.allocate(queue, "clock", _PAGE)
        with driver_errors("reading the device's clock"):
            for pause in (0, _CLOCK_CHECK_SECONDS):
                time.sleep(pause)
                times.append(time.perf_counter())
                events.append(self._touch(queue, buffer, _PAGE))
                wait(queue, events[-1])
                times.append(time.perf_counter())
            buffer.release()
            return tick_seconds(_ticks(*events), times[2] - times[1], times[3] - times[0])

    def build(self, program: Program, notice: Callable[[str], None]) -> cl.Program:
        source = full_source(program), program.ptx_target
        self._build_apart([source])
        return self._build(source, notice)

    def build_plan(self, plan: Plan, notice: Callable[[str], None]) -> None:
        sources = list(
            dict.fromkeys((full_source(k.program), k.program.ptx_target) for k in launches_of(plan))
        )
        self._build_apart(sources)
        for source in sources:
            self._build(source, notice)

    def _build(self, source: _Source, notice: Callable[[str], None]) -> cl.Program:
        built = self._programs.pop(source, None) or compiler.build(
            self.context, self.info, source[0], notice, source[1]
        )
        self._programs[source] = built
        for old in list(self._programs)[:-PROGRAMS_IN_MEMORY]:
            self._programs.pop(old, None)
        return built

    def _build_apart(self, sources: Sequence[_Source]) -> None:
        """Fill the caches from another process: while a driver compiles, it holds up this one's launches.

        A failure is left for `_build` to meet again and report.
        """
        missing = [source for source in sources if source not in self._programs]
        if missing and self.mining and self.info.kind == "gpu":
            with contextlib.suppress(ChildFailed, OSError), kernel_cache.one_at_a_time("apart", missing):
                if not all(compiler.recently_used(self.info, *source) for source in missing):
                    in_child(partial(_build_on, self.info.id, missing), _LONGEST_BUILD)

    def allocate(self, queue: cl.CommandQueue, name: str, size: int) -> cl.Buffer:
        """Allocate and touch a buffer, since drivers allocate lazily. One of up to 1 GiB is zeroed."""
        with driver_errors(f"allocating {size:,} bytes for '{name}'", allocating=True):
            buffer = cl.Buffer(self.context, cl.mem_flags.READ_WRITE, size)
            try:
                wait(queue, self._touch(queue, buffer, size))
            except DeviceError as error:
                buffer.release()
                raise OutOfMemory(f"touching {size:,} bytes for '{name}' failed: {error}") from error
            return buffer

    def _touch(self, queue: cl.CommandQueue, buffer: cl.Buffer, size: int) -> cl.Event:
        if size <= _LARGEST_FILL:
            return cl.enqueue_fill_buffer(
                queue, buffer, np.zeros(1, np.uint8 if size % 4 else np.uint32), 0, size
            )
        kernel = new_kernel(self.build(_TOUCH, lambda _: None), "touch")
        kernel.set_arg(0, buffer)
        return cl.enqueue_nd_range_kernel(queue, kernel, (size // _PAGE // 256 * 256,), None)


def _build_on(device_id: str, sources: list[_Source]) -> None:
    """Build each source twice: NVIDIA's binary is PTX, which the driver translates when it is loaded."""
    device = Device.open(device_id)
    for source, ptx_target in sources * 2:
        compiler.build(device.context, device.info, source, lambda _: None, ptx_target)
