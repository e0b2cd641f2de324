"""A batch whose times the driver does not have is no reason to stop mining."""

import numpy as np
import pyopencl as cl

from hashrig.devices.discovery import discover
from hashrig.devices.pacing import Pacer
from hashrig.devices.runtime import Device, device_seconds, wait


def fill(device, queue):
    event = cl.enqueue_fill_buffer(queue, device.allocate(queue, "some", 1 << 20), np.uint32(1), 0, 1 << 20)
    wait(queue, event)
    return event


def test_missing_times_read_as_zero_and_leave_the_batch_size_alone():
    device = Device.open(discover()[0].devices[0].id)
    timed, untimed = fill(device, device.queue()), fill(device, cl.CommandQueue(device.context))
    assert device_seconds(timed, timed) > 0
    assert device_seconds(untimed, untimed) == 0
    pacer = Pacer(64, 4096, 0.02)
    pacer.record(64, 0)
    assert pacer.size == 64
