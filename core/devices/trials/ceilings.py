"""Measures the most that a device can do: integer operations, and random reads of its memory."""

import random
import statistics
import time
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import pyopencl as cl

from hashrig.algorithm.plan import Launch, Limits, PlanRequest, Program
from hashrig.algorithm.record import Cost
from hashrig.devices.info import DeviceInfo, OutOfMemory
from hashrig.devices.runtime.device import Device, driver_errors, wait
from hashrig.devices.runtime.pacing import BatchSizer
from hashrig.devices.runtime.planning import prelude_defines
from hashrig.devices.trials.trial import USUAL_DATASET_BYTES, open_device
from hashrig.process.channel import keep_alive, notify_parent

SHAPE = {"CHAINS": 8, "STEPS": 16, "TURNS": 128, "READS": 32}
_OPERATIONS = SHAPE["TURNS"] * SHAPE["STEPS"] * SHAPE["CHAINS"] * 2
_BYTES_READ = SHAPE["READS"] * SHAPE["CHAINS"] * 16
"""Both are for one work item."""
_PAGE_BYTES = 128
_CPU_BUFFER_BYTES = 256 << 20
_SMALLEST_BUFFER_BYTES = 16 << 20
_LAUNCH_SECONDS = 0.04
_MOST_ITEMS = 1 << 28


@dataclass(frozen=True)
class Ceilings:
    logic_ops: float
    multiply_add_ops: float
    combined_ops: float
    random_read_bytes: float
    """All four are for each second."""
    buffer_bytes: int

    def shares(self, cost: Cost, rate: float, version_rolling: bool) -> dict[str, float]:
        """The fraction of each ceiling that a kernel uses at this rate."""
        logic = (version_rolling and cost.logic_ops_rolling) or cost.logic_ops
        used = {
            "logic": rate * logic / self.logic_ops,
            "random_reads": rate * cost.random_read_bytes / self.random_read_bytes,
        }
        return {name: share for name, share in used.items() if share}


def ceiling_launch(limits: Limits) -> Launch:
    request = PlanRequest(limits)
    source = files(__package__).joinpath("ceilings.cl").read_text(encoding="utf-8")
    group = request.work_group(256 if limits.gpu else 16)
    return Launch(Program(source, prelude_defines(request, group) | SHAPE), "fill", group)


def measure_ceilings(info: DeviceInfo, seconds: float) -> Ceilings:
    """Measure for about `seconds` in all."""
    return measure_on(open_device(info.id), seconds, USUAL_DATASET_BYTES)


def measure_on(device: Device, seconds: float, most_bytes: int) -> Ceilings:
    info, launch = device.info, ceiling_launch(device.info.limits)
    queue, program = device.queue(), device.build(launch.program, notify_parent)
    memory = _large_buffer(device, queue, most_bytes)
    pages = memory.size // _PAGE_BYTES

    def run(kernel: cl.Kernel, items: int) -> float:
        key, started = np.uint32(random.getrandbits(32) | 1), time.perf_counter()
        event = kernel(
            queue, (launch.global_size(items),), (launch.work_group,), key, np.uint32(pages), memory
        )
        wait(queue, event)
        seconds = device.seconds(event, event) or time.perf_counter() - started
        keep_alive()
        return seconds

    def items_a_second(name: str) -> float:
        kernel = cl.Kernel(program, name)
        wave = launch.work_group * info.limits.compute_units * (8 if info.limits.gpu else 1)
        sizer, spent = BatchSizer(wave, _MOST_ITEMS, _LAUNCH_SECONDS), 0.0
        rates: list[float] = []
        while spent < seconds / 4 or len(rates) < 8:
            took = run(kernel, sizer.size)
            rates.append(sizer.size / took)
            sizer.record(sizer.size, took)
            spent += took
        return statistics.median(rates[len(rates) // 2 :])

    try:
        with driver_errors("measuring the ceilings"):
            run(cl.Kernel(program, launch.kernel), pages)
            return Ceilings(
                items_a_second("logic") * _OPERATIONS,
                items_a_second("multiply") * _OPERATIONS,
                items_a_second("both") * _OPERATIONS * 2,
                items_a_second("reads") * _BYTES_READ,
                memory.size,
            )
    finally:
        memory.release()


def _large_buffer(device: Device, queue: cl.CommandQueue, most_bytes: int) -> cl.Buffer:
    limits = device.info.limits
    size = min(most_bytes if limits.gpu else _CPU_BUFFER_BYTES, limits.memory, limits.max_buffer)
    while True:
        try:
            return device.allocate(queue, "random reads", size // _PAGE_BYTES * _PAGE_BYTES)
        except OutOfMemory:
            size //= 2
            if size < _SMALLEST_BUFFER_BYTES:
                raise
