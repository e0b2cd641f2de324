"""Loads a plan on a device: allocates its buffers, builds its dataset and launches its kernels."""

import contextlib
import random
import struct
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from hashrig.algorithm.chance import implausible
from hashrig.algorithm.dataset import Cache
from hashrig.algorithm.evidence import Evidence, Hit
from hashrig.algorithm.host import CacheFile
from hashrig.algorithm.plan import Launch, Plan, Setup
from hashrig.algorithm.work import MAX_TARGET, KnownAnswer, Work, prefix, weighted
from hashrig.devices.info import DeviceError, SelfTestError
from hashrig.devices.runtime.batch import SLICES_QUEUED, Batch, ResultSlot
from hashrig.devices.runtime.device import Device, driver_errors, finished, new_kernel, wait
from hashrig.devices.runtime.pacing import BatchSizer
from hashrig.devices.runtime.planning import PlanSpec

Progress = Callable[[str, float], None]
"""It is told the stage ("kernel", "dataset", "self-test") and how much of it is done, from 0 to 1."""
Notice = Callable[[str], None]

_SEARCH_ARGUMENTS = 5
_SETUP_ARGUMENTS = 3
_SETUP_PIECE_SECONDS = 0.1
_EVIDENCE_NONCES = 8
_SOLVER_NONCES, _SOLVER_HITS = 2, 32
_EVIDENCE_ITEMS = 16
# set_arg finds out that it has bytes by throwing C++ exceptions, which takes 70 times as long.
_set_bytes: Callable[..., None] = getattr(cl.Kernel, "_set_arg_buf", cl.Kernel.set_arg)


class _Bound(NamedTuple):
    """A plan's launches with their kernels."""

    plan: Plan
    per_job: list[tuple[cl.Kernel, Launch]]
    slices: list[list[tuple[cl.Kernel, Launch]]]


def ignore(*_: object) -> None:
    pass


class Searcher:
    """A loaded plan. Each has its own queue, so that one can be loaded in a thread while another mines."""

    def __init__(
        self,
        device: Device,
        spec: PlanSpec,
        cache: Cache | CacheFile | None = None,
        progress: Progress = ignore,
        notice: Notice = ignore,
    ) -> None:
        self.device, self.spec, self.algorithm = device, spec, spec.algorithm
        self.plan = spec.plan()
        self.expected_rate: float | None = None
        """The rate that `hashrig tune` measured for this very plan, if it did."""
        self._notice = notice
        self.queue = device.queue()
        self._buffers: dict[str, cl.Buffer] = {}
        self._slots: list[ResultSlot] = []
        self._job: tuple[tuple[Work, ...], bytes | cl.Buffer] = ((), b"")
        self._job_buffer: cl.Buffer | None = None
        self._uploads: list[cl.Event] = []
        self._last_batch: Batch | None = None
        self.slice_ends: deque[cl.Event] = deque(maxlen=SLICES_QUEUED)
        """The last launches of the latest slices. `Batch` keeps it, and the count below."""
        self.slices_queued = 0
        self._periods: dict[int, _Bound] = {}
        try:
            progress("kernel", 0.0)
            self._allocate(cache)
            self._periods[spec.request.period] = self._bind_plan(self.plan)
            self.dataset_seconds = sum(self._set_up(setup, progress) for setup in self.plan.setup) or None
            self._release_cache()
        except BaseException:
            self.close()
            raise

    def _allocate(self, cache: Cache | CacheFile | None) -> None:
        for wanted in self.plan.buffers:
            buffer = self._buffers[wanted.name] = self.device.allocate(self.queue, wanted.name, wanted.size)
            if wanted.role == "cache":
                if cache is None:
                    raise DeviceError(f"{self.algorithm.name} needs its epoch's cache")
                offset = 0
                for piece in cache.pieces() if isinstance(cache, CacheFile) else [cache.data]:
                    with driver_errors("copying the cache", allocating=True):
                        cl.enqueue_copy(self.queue, buffer, piece, dst_offset=offset)
                    offset += len(piece)

    def _release_cache(self) -> None:
        """Some drivers keep a copy of each buffer in the host's memory."""
        used = {name for launch in (*self.plan.search, *self.plan.per_job) for name in launch.buffers}
        for buffer in self.plan.buffers:
            if buffer.role == "cache" and buffer.name not in used:
                self._buffers.pop(buffer.name).release()

    def _bind(self, launch: Launch, standard_arguments: int = _SEARCH_ARGUMENTS) -> cl.Kernel:
        program = self.device.build(launch.program, self._notice)
        with driver_errors(f"loading the kernel '{launch.kernel}'"):
            kernel = new_kernel(program, launch.kernel)
            for index, name in enumerate(launch.buffers, standard_arguments):
                kernel.set_arg(index, self._buffers[name])
            for index, number in enumerate(launch.numbers, standard_arguments + len(launch.buffers)):
                kernel.set_arg(index, struct.pack("<I", number))
        return kernel

    def _bind_plan(self, plan: Plan) -> _Bound:
        slices: list[list[tuple[cl.Kernel, Launch]]] = [[]]
        for launch in plan.search:
            slices[-1].append((self._bind(launch), launch))
            if launch.ends_slice:
                slices.append([])
        per_job = [(self._bind(launch, _SETUP_ARGUMENTS), launch) for launch in plan.per_job]
        return _Bound(plan, per_job, list(filter(None, slices)))

    def _job_argument(self, data: bytes) -> bytes | cl.Buffer:
        """The write is queued behind the batches in flight, which still see the old job."""
        if self.plan.job_memory == "argument":
            return data
        if self._job_buffer is None or self._job_buffer.size < len(data):
            self._job_buffer = cl.Buffer(self.device.context, cl.mem_flags.READ_ONLY, len(data))
        # pyopencl waits for a write whose event is dropped, so each is kept until it is over.
        self._uploads = [event for event in self._uploads if not finished(event)]
        self._uploads.append(cl.enqueue_copy(self.queue, self._job_buffer, data, is_blocking=False))
        return self._job_buffer

    def _enqueue(
        self, kernel: cl.Kernel, launch: Launch, count: int, *arguments: bytes | cl.Buffer
    ) -> cl.Event:
        for index, argument in enumerate(arguments):
            (_set_bytes if isinstance(argument, bytes) else cl.Kernel.set_arg)(kernel, index, argument)
        sizes = (launch.global_size(count),), (launch.work_group,)
        return cl.enqueue_nd_range_kernel(self.queue, kernel, *sizes)

    def _set_up(self, setup: Setup, progress: Progress) -> float:
        """Return the seconds that it took, compiling aside."""
        kernel = self._bind(setup.launch, _SETUP_ARGUMENTS)
        limits = self.device.info.limits
        step = setup.launch.work_group * limits.compute_units * (8 if limits.gpu else 1)
        sizer = BatchSizer(step, setup.count, _SETUP_PIECE_SECONDS)
        first, start = 0, time.perf_counter()
        while first < setup.count:
            progress("dataset", first / setup.count)
            count = min(sizer.size, setup.count - first)
            with driver_errors("building the dataset", allocating=True):
                bounds = struct.pack("<I", first), struct.pack("<I", count)
                event = self._enqueue(kernel, setup.launch, count, self._job_argument(setup.job), *bounds)
                wait(self.queue, event)
                sizer.record(count, self.device.seconds(event, event))
            first += count
        progress("dataset", 1.0)
        return time.perf_counter() - start

    def serves(self, work: Work) -> bool:
        """Whether the dataset that is loaded is the one that `work` needs."""
        epoch = self.spec.request.epoch
        return epoch is None or epoch.number == work.epoch

    def prebuild(self, work: Work) -> None:
        """Compile the program of `work`'s period ahead of time. Safe in a thread while batches run."""
        self._period(self.algorithm.period(work))

    def _period(self, period: int) -> _Bound:
        if (ready := self._periods.get(period)) is None:
            plan = replace(self.spec, request=replace(self.spec.request, period=period)).plan()
            ready = self._periods[period] = self._bind_plan(plan)
            for old in list(self._periods)[:-4]:
                self._periods.pop(old, None)
        return ready

    def start(self, works: Sequence[Work], first: int, count: int, target: int) -> Batch:
        """Queue a batch and return at once. `works` has `plan.headers` entries."""
        plan, per_job, slices = self._period(self.algorithm.period(works[0]))
        if not 0 < count <= plan.max_batch or first + count > 1 << self.algorithm.format.nonce_bits:
            raise ValueError(f"{count} nonces from {first} are outside the plan or the nonce's range")
        if len(works) != plan.headers or not self.serves(works[0]):
            raise ValueError("the work does not match the plan")
        # A kernel that knows only a prefix reports it padded with zeros, so this comparison misses nothing.
        bound = prefix(weighted(target, plan.weight))
        with driver_errors("launching the search"):
            if self._last_batch:
                self._last_batch.queue_slices(everything=True)
            if tuple(works) != self._job[0]:
                self._job = tuple(works), self._job_argument(plan.prepare([work.header for work in works]))
                self._enqueue_all(per_job, 1, self._job[1], struct.pack("<I", 0), struct.pack("<I", 1))
            slot = self._free_slot()
            numbers = struct.pack("<Q", first), struct.pack("<I", count), struct.pack("<Q", bound)
            queuers = (
                partial(self._enqueue_all, part, count, self._job[1], *numbers, slot.buffer)
                for part in slices
            )
            batch = self._last_batch = Batch(self, works, range(first, first + count), target, slot, queuers)
            batch.queue_slices(everything=not plan.sliced)
        return batch

    def _enqueue_all(
        self, launches: list[tuple[cl.Kernel, Launch]], count: int, *arguments: bytes | cl.Buffer
    ) -> list[cl.Event]:
        return [self._enqueue(kernel, launch, count, *arguments) for kernel, launch in launches]

    def _free_slot(self) -> ResultSlot:
        slot = next((slot for slot in self._slots if not slot.in_use), None)
        if slot is None:
            self._slots.append(slot := ResultSlot(self.device, self.queue, self.plan.solution_bytes))
        slot.in_use = True
        return slot

    @property
    def results_per_nonce(self) -> float:
        return self.spec.results_per_nonce(self.plan)

    def expected_hits(self, count: int, target: int) -> float:
        """How many hits `count` nonces give on average. A short prefix lets more through than the target."""
        bits = self.plan.prefix_bits
        passing = (weighted(target, self.plan.weight) >> 256 - bits) + 1
        return count * self.results_per_nonce * passing / (1 << bits)

    def target_for(self, hits: float, count: float) -> int:
        """The target at which `count` nonces give about so many hits, or the easiest if they give fewer."""
        part = min(1.0, hits / (count * self.results_per_nonce))
        return MAX_TARGET if part == 1 else int(MAX_TARGET * part) // self.plan.weight

    def known_answers(self) -> list[KnownAnswer]:
        """Those that the loaded kernel and dataset must find."""
        return [a for a in self.algorithm.known_answers if self.serves(a.work) and not a.host_only]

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
        plan = self.plan
        count = _SOLVER_NONCES if plan.solution_bytes else _EVIDENCE_NONCES * (8 if plan.false_rate else 1)
        target = self.target_for(_SOLVER_HITS, count) if plan.solution_bytes else MAX_TARGET
        first = random.randrange((1 << self.algorithm.format.nonce_bits) - count)
        hits = self.search(self.versions(work), first, count, target)
        if plan.solution_bytes:
            if implausible(len(hits), expected := self.expected_hits(count, target)):
                raise SelfTestError(
                    f"the kernel reported {len(hits)} solutions, where chance gives {expected:.0f}"
                )
        elif len(hits) != (wanted := count * plan.headers):
            raise SelfTestError(
                f"the kernel reported {len(hits)} of {wanted} hashes that all meet the target"
            )
        return Evidence(work.epoch, tuple(hits), tuple(self._dataset_items()))

    def _dataset_items(self) -> list[tuple[int, bytes]]:
        """Items from both ends of each buffer, both sides of every 4 GiB, and at random."""
        dataset, epoch = self.algorithm.dataset, self.spec.request.epoch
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
                    cl.enqueue_copy(self.queue, item, self._buffers[buffer.name], src_offset=offset)
                items.append(((base + offset) // size, item.tobytes()))
            base += length
        return items

    def close(self) -> None:
        """Give the device's memory back, once the batches in flight are over."""
        self._periods.clear()
        with contextlib.suppress(cl.Error, DeviceError):
            for slot in self._slots:
                slot.release()
            wait(self.queue, cl.enqueue_marker(self.queue))
        for buffer in self._buffers.values():
            with contextlib.suppress(cl.Error):
                buffer.release()
        self._buffers, self._slots, self._uploads = {}, [], []
        self._job, self._job_buffer, self._last_batch = ((), b""), None, None
