"""Drivers whose profiling times are missing, or not in nanoseconds."""

from dataclasses import replace

import numpy as np
import pyopencl as cl
import pytest

from hashrig.devices.discovery.platforms import discover
from hashrig.devices.runtime import device as device_module
from hashrig.devices.runtime.device import Device, wait
from hashrig.devices.runtime.pacing import BatchSizer, tick_seconds


def fill(device, queue):
    event = cl.enqueue_fill_buffer(queue, device.allocate(queue, "some", 1 << 20), np.uint32(1), 0, 1 << 20)
    wait(queue, event)
    return event


def test_missing_times_read_as_zero_and_leave_the_batch_size_alone():
    device = Device.open(discover()[0].devices[0].id)
    timed, untimed = fill(device, device.queue()), fill(device, cl.CommandQueue(device.context))
    assert device.seconds(timed, timed) > 0
    assert device.seconds(untimed, untimed) == 0
    sizer = BatchSizer(64, 4096, 0.02)
    sizer.record(64, 0)
    assert sizer.size == 64


def test_the_unit_of_a_clock():
    assert tick_seconds(50_400_000, 0.05, 0.052) == tick_seconds(0, 0.05, 0.052) == 1e-9
    assert tick_seconds(1_224_000, 0.05, 0.052) == pytest.approx(1 / 24e6)


def test_apples_clock_is_compared_with_the_hosts(monkeypatch):
    found, handles = discover()
    info, ticks = found.devices[0], device_module._ticks
    monkeypatch.setattr(device_module, "_ticks", lambda *events: ticks(*events) * 1000)
    usual, apple = (Device(each, handles[info.id]) for each in (info, replace(info, platform="Apple (1.2)")))
    event = fill(apple, apple.queue())
    assert usual.seconds(event, event) / apple.seconds(event, event) > 100
