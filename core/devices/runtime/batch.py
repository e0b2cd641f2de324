"""A batch of nonces in flight, and the buffer through which its kernel reports."""

import struct
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyopencl as cl

from hashrig.algorithm.evidence import Hit
from hashrig.algorithm.work import Work
from hashrig.devices.info import DeviceError
from hashrig.devices.runtime.device import Device, driver_errors, finished, wait

if TYPE_CHECKING:
    from hashrig.devices.runtime.searcher import Searcher

HIT_CAPACITY = 255
"""It must equal HIT_CAPACITY in prelude.cl."""
SLICES_QUEUED = 2
_ENTRY = struct.Struct("<IIQ")
_HITS_END = _ENTRY.size * (1 + HIT_CAPACITY)

Slice = Callable[[], list[cl.Event]]
"""Queues the launches up to the next place at which a batch may be abandoned."""


class ResultSlot:
    """A result buffer, and pinned host memory to copy it to without blocking."""

    def __init__(self, device: Device, queue: cl.CommandQueue, solution_bytes: int) -> None:
        self._queue, self._solution_bytes = queue, solution_bytes
        size = _HITS_END + (HIT_CAPACITY + 1) * solution_bytes
        self.buffer = device.allocate(queue, "results", size)
        self.in_use = False
        self._pinned = cl.Buffer(device.context, cl.mem_flags.ALLOC_HOST_PTR, size)
        access = cl.map_flags.READ | cl.map_flags.WRITE
        map_buffer: Any = cl.enqueue_map_buffer  # Its declared types are not what it takes and returns.
        self._host = map_buffer(queue, self._pinned, access, 0, size, np.uint8)[0]

    def fetch(self) -> cl.Event:
        event: cl.Event = cl.enqueue_copy(self._queue, self._host, self.buffer, is_blocking=False)
        return event

    def take(self) -> tuple[int, set[tuple[int, int, int, bytes]]]:
        """How many hits there were, and those that fitted. The slot is then ready for another batch."""
        count: int = _ENTRY.unpack_from(self._host.data)[0]
        self.in_use = False
        if not count:
            return 0, set()
        cl.enqueue_fill_buffer(self._queue, self.buffer, np.zeros(1, np.uint32), 0, 4)
        data, size = self._host.tobytes(), self._solution_bytes
        entries = _ENTRY.iter_unpack(data[_ENTRY.size : min(_ENTRY.size * (1 + count), _HITS_END)])
        return count, {
            (offset, header, prefix, data[_HITS_END + index * size : _HITS_END + (index + 1) * size])
            for index, (offset, header, prefix) in enumerate(entries)
        }

    def release(self) -> None:
        self._host.base.release(self._queue)
        self._pinned.release()
        self.buffer.release()


class Batch:
    """`count` nonces from `first`, hashed under each of `works`."""

    def __init__(
        self,
        searcher: "Searcher",
        works: Sequence[Work],
        nonces: range,
        target: int,
        slot: ResultSlot,
        slices: Iterable[Slice],
    ) -> None:
        self.works, self.first, self.count, self.target = works, nonces.start, len(nonces), target
        self.abandoned = False
        self._searcher, self._slot = searcher, slot
        self._waiting = deque(slices)
        self._launches: list[cl.Event] = []
        self._fetched: cl.Event | None = None

    @property
    def hashes(self) -> int:
        """The work that it does, less the hashes that the plan declares to be false."""
        plan = self._searcher.plan
        hashes = 0 if self.abandoned else self.count * len(self.works) * plan.hashes_per_nonce
        return hashes - round(hashes * plan.false_rate)

    @property
    def all_queued(self) -> bool:
        return self._fetched is not None

    def queue_slices(self, everything: bool = False) -> None:
        """Queue the slices that are due. The device's queue stays short, so that a new job need not wait."""
        if self._fetched:
            return
        ends = self._searcher.slice_ends
        while self._waiting and (everything or len(ends) < SLICES_QUEUED or finished(ends[0])):
            self._launches += self._waiting.popleft()()
            ends.append(self._launches[-1])
            self._searcher.slices_queued += 1
        if not self._waiting:
            self._fetched = self._slot.fetch()
        self._searcher.queue.flush()

    def abandon(self) -> None:
        """Launch no more of it. Hits that it has already reported still count."""
        if self._waiting:
            self.abandoned = True
            self._waiting.clear()
            self.done()

    def done(self) -> bool:
        with driver_errors("the search"):
            self.queue_slices()
            return self._fetched is not None and finished(self._fetched)

    def seconds(self) -> float:
        """How long the device worked on it, by its own clock, or 0 if unknown. Only once it is done."""
        with driver_errors("the search"):
            device = self._searcher.device
            return 0.0 if self.abandoned else device.seconds(self._launches[0], self._launches[-1])

    def hits(self) -> list[Hit]:
        """Every result whose hash starts at or below the target. Waits if need be. Call it once."""
        plan = self._searcher.plan
        with driver_errors("the search"):
            self.queue_slices(everything=True)
            assert self._fetched
            wait(self._searcher.queue, self._fetched)
            count, entries = self._slot.take()
        too_many = count > self.count * len(self.works) and not plan.solution_bytes
        if too_many or any(o >= self.count or h >= len(self.works) for o, h, _, _ in entries):
            raise DeviceError("the kernel reported nonces that it was not given")
        if count > HIT_CAPACITY and self.count > 1 and not self.abandoned:
            return self._hits_in_pieces(count)
        return [
            Hit(
                replace(self.works[header], solution=solution) if solution else self.works[header],
                self.first + offset,
                prefix,
                plan.prefix_bits,
                header,
                plan.weight,
                plan.false_rate,
            )
            for offset, header, prefix, solution in sorted(entries)
        ]

    def _hits_in_pieces(self, count: int) -> list[Hit]:
        """The result buffer overflowed: search the range again, in pieces that should half fill it."""
        step = max(1, self.count * HIT_CAPACITY // (2 * count))
        return [
            hit
            for offset in range(0, self.count, step)
            for hit in self._searcher.start(
                self.works, self.first + offset, min(step, self.count - offset), self.target
            ).hits()
        ]
