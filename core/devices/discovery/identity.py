"""Device queries that pyopencl does not wrap, made through the driver's own dispatch table."""

import ctypes
import struct
import sys

import pyopencl as cl

DEVICE_UUID = 0x106A
PCI_BUS_INFO = 0x410F
_GET_DEVICE_INFO_SLOT = 3
"""cl_khr_icd: every object starts with a pointer to a table of the driver's functions, in a fixed order."""


def query(device: cl.Device, parameter: int, layout: str) -> tuple[int, ...] | None:
    """The value unpacked as `layout`, or None if the driver does not have it."""
    if sys.platform == "darwin":
        return None
    pointer = ctypes.c_void_p
    table = ctypes.cast(device.int_ptr, ctypes.POINTER(ctypes.POINTER(pointer)))[0]
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, pointer, ctypes.c_uint32, ctypes.c_size_t, pointer, pointer)
    value = ctypes.create_string_buffer(struct.calcsize(layout))
    failed = prototype(table[_GET_DEVICE_INFO_SLOT])(device.int_ptr, parameter, len(value), value, None)
    return None if failed else struct.unpack(layout, value.raw)
