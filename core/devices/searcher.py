"""A plan made real on a device: buffers allocated, dataset built, kernels ready to launch."""

import contextlib
import random
import struct
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyopencl as cl

from hashrig.algorithm.dataset import Cache
from hashrig.algorithm.evidence import Evidence, Hit
from hashrig.algorithm.plan import Launch, Plan, Setup
from hashrig.algorithm.work import MAX_TARGET, Work, prefix
from hashrig.devices.batch import Batch, ResultSlot
from hashrig.devices.info import DeviceError, SelfTestError
from hashrig.devices.pacing import Pacer
from hashrig.devices.planning import Recipe
from hashrig.devices.runtime import Device, device_seconds, driver_errors, wait

Progress = Callable[[str, float], None]
"""Told the stage ("kernel", "dataset", "self-test") and how much of it is done, from 0 to 1."""
Notice = Callable[[str], None]

_SEARCH_ARGUMENTS = 5
_SETUP_ARGUMENTS = 3
_SETUP_PIECE_SECONDS = 0.1
_EVIDENCE_NONCES = 8
_EVIDENCE_ITEMS = 16
# set_arg finds out that it has bytes by throwing C++ exceptions, which takes 70 times as long.
_set_bytes: Callable[..., None] = getattr(cl.Kernel, "_set_arg_buf", cl.Kernel.set_arg)


def ignore(*_: object) -> None:
    pass


class Searcher:
    """Each has a queue of its own, so one can be made in a thread while another mines."""

    def __init__(
        self,
        device: Device,
        recipe: Recipe,
        cache: Cache | None = None,
        progress: Progress = ignore,
        notice: Notice = ignore,
    ) -> None:
        self.device, self.recipe, self.algorithm = device, recipe, recipe.algorithm
        self.plan = recipe.plan()
        self.expected_rate: float | None = None
        """The rate that `hashrig tune` measured for this very plan, if it did."""
        self._notice = notice
        self._queue = device.queue()
        self._buffers: dict[str, cl.Buffer] = {}
        self._slots: list[ResultSlot] = []
        self._free_slots: list[ResultSlot] = []
        self._job: tuple[Sequence[Work], bytes] = ((), b"")
        self._periods: dict[int, tuple[Plan, list[cl.Kernel]]] = {}
        try:
            progress("kernel", 0.0)
            self._allocate(cache)
            self._periods[recipe.request.period] = self.plan, [self._bind(k) for k in self.plan.search]
            for setup in self.plan.setup:
                self._set_up(setup, progress)
        except BaseException:
            self.close()
            raise

    def _allocate(self, cache: Cache | None) -> None:
        for wanted in self.plan.buffers:
            buffer = self._buffers[wanted.name] = self.device.allocate(self._queue, wanted.name, wanted.size)
            if wanted.role == "cache":
                if cache is None:
                    raise DeviceError(f"{self.algorithm.name} needs its epoch's cache")
                with driver_errors("copying the cache", allocating=True):
                    cl.enqueue_copy(self._queue, buffer, cache.data)

    def _bind(self, launch: Launch, standard_arguments: int = _SEARCH_ARGUMENTS) -> cl.Kernel:
        program = self.device.build(launch.program, self._notice)
        with driver_errors(f"loading the kernel '{launch.kernel}'"):
            kernel = cl.Kernel(program, launch.kernel)
            for index, name in enumerate(launch.buffers, standard_arguments):
                kernel.set_arg(index, self._buffers[name])
        return kernel

    def _enqueue(
        self, kernel: cl.Kernel, launch: Launch, count: int, *arguments: bytes | cl.Buffer
    ) -> cl.Event:
        for index, argument in enumerate(arguments):
            (_set_bytes if isinstance(argument, bytes) else cl.Kernel.set_arg)(kernel, index, argument)
        sizes = (launch.global_size(count),), (launch.work_group,)
        return cl.enqueue_nd_range_kernel(self._queue, kernel, *sizes)

    def _set_up(self, setup: Setup, progress: Progress) -> None:
        kernel = self._bind(setup.launch, _SETUP_ARGUMENTS)
        limits = self.device.info.limits
        step = setup.launch.work_group * limits.compute_units * (8 if limits.gpu else 1)
        pacer = Pacer(step, setup.count, _SETUP_PIECE_SECONDS)
        first = 0
        while first < setup.count:
            progress("dataset", first / setup.count)
            count = min(pacer.size, setup.count - first)
            with driver_errors("building the dataset", allocating=True):
                bounds = struct.pack("<I", first), struct.pack("<I", count)
                event = self._enqueue(kernel, setup.launch, count, setup.job, *bounds)
                wait(self._queue, event)
                pacer.record(count, device_seconds(event, event))
            first += count
        progress("dataset", 1.0)

    def serves(self, work: Work) -> bool:
        """Whether the dataset that is loaded is the one that `work` needs."""
        epoch = self.recipe.request.epoch
        return epoch is None or epoch.number == work.epoch

    def prebuild(self, work: Work) -> None:
        """Compile the program of `work`'s period ahead of time. Safe in a thread while batches run."""
        self._period(self.algorithm.period(work))

    def _period(self, period: int) -> tuple[Plan, list[cl.Kernel]]:
        if (ready := self._periods.get(period)) is None:
            plan = replace(self.recipe, request=replace(self.recipe.request, period=period)).plan()
            ready = self._periods[period] = plan, [self._bind(launch) for launch in plan.search]
            for old in list(self._periods)[:-4]:
                self._periods.pop(old, None)
        return ready

    def start(self, works: Sequence[Work], first: int, count: int, target: int) -> Batch:
        """Queue a batch and return at once. `works` has `plan.headers` entries."""
        plan, kernels = self._period(self.algorithm.period(works[0]))
        if not 0 < count <= plan.max_batch or first + count > 1 << self.algorithm.format.nonce_bits:
            raise ValueError(f"{count} nonces from {first} are outside the plan or the nonce's range")
        if len(works) != plan.headers or not self.serves(works[0]):
            raise ValueError("the work does not match the plan")
        if works != self._job[0]:
            self._job = tuple(works), plan.prepare([work.header for work in works])
        # A kernel that knows only a prefix reports it padded with zeros, so this comparison misses nothing.
        numbers = struct.pack("<Q", first), struct.pack("<I", count), struct.pack("<Q", prefix(target))
        with driver_errors("launching the search"):
            if not self._free_slots:
                self._slots.append(ResultSlot(self.device, self._queue))
                self._free_slots.append(self._slots[-1])
            slot = self._free_slots.pop()
            launches = [
                self._enqueue(kernel, launch, count, self._job[1], *numbers, slot.buffer)
                for kernel, launch in zip(kernels, plan.search, strict=True)
            ]
            fetched = slot.fetch()
            self._queue.flush()
        take = partial(self._take, slot)
        return Batch(
            works, first, count, target, plan.prefix_bits, self._queue, launches, fetched, take, self.start
        )

    def _take(self, slot: ResultSlot) -> tuple[int, list[tuple[int, int, int]]]:
        found = slot.take()
        self._free_slots.append(slot)
        return found

    def search(self, works: Sequence[Work], first: int, count: int, target: int) -> list[Hit]:
        """Every hit in a range of any length. Waits for it."""
        step = self.plan.max_batch
        return [
            hit
            for offset in range(0, count, step)
            for hit in self.start(works, first + offset, min(step, count - offset), target).hits()
        ]

    def versions(self, work: Work, place: int = 0) -> list[Work]:
        """As many versions of a header as the plan takes, with the header itself at `place`."""
        version = int.from_bytes(work.header[:4], "little")
        return [
            replace(work, header=(version ^ (index ^ place) << 13).to_bytes(4, "little") + work.header[4:])
            for index in range(self.plan.headers)
        ]

    def evidence(self, work: Work) -> Evidence:
        """Some hashes of `work` and some dataset items, for the host to recompute."""
        first = random.randrange((1 << self.algorithm.format.nonce_bits) - _EVIDENCE_NONCES)
        hits = self.search(self.versions(work), first, _EVIDENCE_NONCES, MAX_TARGET)
        if len(hits) != (wanted := _EVIDENCE_NONCES * self.plan.headers):
            raise SelfTestError(
                f"the kernel reported {len(hits)} of {wanted} hashes that all meet the target"
            )
        return Evidence(work.epoch, tuple(hits), tuple(self._dataset_items()))

    def _dataset_items(self) -> list[tuple[int, bytes]]:
        """Items from both ends of each buffer, both sides of every 4 GiB, and at random."""
        dataset, epoch = self.algorithm.dataset, self.recipe.request.epoch
        if dataset is None or epoch is None:
            return []
        size, items, base = dataset.item_bytes, [], 0
        for buffer in (b for b in self.plan.buffers if b.role == "dataset"):
            length = min(buffer.size, epoch.dataset_bytes - base)
            edges = {0, length, *range(0, length, 2**32), *range(-base % 2**32, length, 2**32)}
            offsets = {offset for edge in edges for offset in (edge - size, edge) if 0 <= offset < length}
            share = -(-_EVIDENCE_ITEMS * length // epoch.dataset_bytes)
            for offset in sorted(offsets | {random.randrange(0, length, size) for _ in range(share)}):
                item = np.empty(size, np.uint8)
                with driver_errors("reading the dataset"):
                    cl.enqueue_copy(self._queue, item, self._buffers[buffer.name], src_offset=offset)
                items.append(((base + offset) // size, item.tobytes()))
            base += length
        return items

    def close(self) -> None:
        """Give the device's memory back, once the batches in flight are over."""
        self._periods.clear()
        with contextlib.suppress(cl.Error, DeviceError):
            for slot in self._slots:
                slot.release()
            wait(self._queue, cl.enqueue_marker(self._queue))
        for buffer in self._buffers.values():
            with contextlib.suppress(cl.Error):
                buffer.release()
        self._buffers, self._slots, self._free_slots = {}, [], []
