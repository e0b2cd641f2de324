"""A batch of nonces in flight, and the buffer through which its kernel reports."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl

from hashrig.algorithm.evidence import Hit
from hashrig.algorithm.work import Work
from hashrig.devices.info import DeviceError
from hashrig.devices.runtime import Device, device_seconds, driver_errors, finished, wait

HIT_CAPACITY = 255
"""As in prelude.cl."""
_ENTRY = struct.Struct("<IIQ")
_RESULT_BYTES = _ENTRY.size * (1 + HIT_CAPACITY)


class ResultSlot:
    """A result buffer, and pinned host memory to copy it to without blocking."""

    def __init__(self, device: Device, queue: cl.CommandQueue) -> None:
        self._queue = queue
        self.buffer = device.allocate(queue, "results", _RESULT_BYTES)
        self._pinned = cl.Buffer(device.context, cl.mem_flags.ALLOC_HOST_PTR, _RESULT_BYTES)
        access = cl.map_flags.READ | cl.map_flags.WRITE
        map_buffer: Any = cl.enqueue_map_buffer  # Its declared types are not what it takes and returns.
        self._host = map_buffer(queue, self._pinned, access, 0, _RESULT_BYTES, np.uint8)[0]

    def fetch(self) -> cl.Event:
        event: cl.Event = cl.enqueue_copy(self._queue, self._host, self.buffer, is_blocking=False)
        return event

    def take(self) -> tuple[int, list[tuple[int, int, int]]]:
        """How many hits there were, and those that fitted. The slot is then ready for another batch."""
        count: int = _ENTRY.unpack_from(self._host.data)[0]
        if not count:
            return 0, []
        cl.enqueue_fill_buffer(self._queue, self.buffer, np.zeros(1, np.uint32), 0, 4)
        stored = self._host[_ENTRY.size : _ENTRY.size * (1 + count)]
        return count, list(_ENTRY.iter_unpack(stored.tobytes()))

    def release(self) -> None:
        self._host.base.release(self._queue)
        self._pinned.release()
        self.buffer.release()


@dataclass
class Batch:
    """`count` nonces from `first`, hashed under each of `works`."""

    works: Sequence[Work]
    first: int
    count: int
    target: int
    _prefix_bits: int
    _queue: cl.CommandQueue
    _launches: list[cl.Event]
    _fetched: cl.Event
    _take: Callable[[], tuple[int, list[tuple[int, int, int]]]]
    _search_again: Callable[[Sequence[Work], int, int, int], "Batch"]

    @property
    def hashes(self) -> int:
        return self.count * len(self.works)

    def done(self) -> bool:
        with driver_errors("the search"):
            return finished(self._fetched)

    def seconds(self) -> float:
        """How long the device worked on it, by its own clock, or 0 if unknown. Only once it is done."""
        with driver_errors("the search"):
            return device_seconds(self._launches[0], self._launches[-1])

    def hits(self) -> list[Hit]:
        """Every nonce whose hash starts at or below the target. Waits if need be. Call it once."""
        with driver_errors("the search"):
            wait(self._queue, self._fetched)
            count, entries = self._take()
        if count > self.hashes or any(o >= self.count or h >= len(self.works) for o, h, _ in entries):
            raise DeviceError("the kernel reported nonces that it was not given")
        if count > HIT_CAPACITY:
            return self._hits_in_pieces(count)
        return [
            Hit(self.works[header], self.first + offset, prefix, self._prefix_bits, header)
            for offset, header, prefix in sorted(set(entries))
        ]

    def _hits_in_pieces(self, count: int) -> list[Hit]:
        """The result buffer overflowed: search the range again, in pieces that should half fill it."""
        step = max(1, self.count * HIT_CAPACITY // (2 * count))
        return [
            hit
            for offset in range(0, self.count, step)
            for hit in self._search_again(
                self.works, self.first + offset, min(step, self.count - offset), self.target
            ).hits()
        ]
