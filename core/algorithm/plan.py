"""What a memory planner is told, and what it answers. Planners are pure; the core allocates and launches."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self, TypeVar

from hashrig.algorithm.dataset import Epoch
from hashrig.errors import HashrigError
from hashrig.text import format_bytes

Vendor = Literal["nvidia", "amd", "intel", "apple", "other"]
Role = Literal["scratch", "cache", "dataset"]
Tuning = Mapping[str, int | str]
_Value = TypeVar("_Value", int, str)

MAX_BATCH = 2**31
MAX_HEADERS = 16
"""A plan hashes at most this many header versions at once."""


@dataclass(frozen=True)
class Limits:
    """What a plan may use of a device. The core has already taken its reserve off `memory`."""

    memory: int
    max_buffer: int
    local_memory: int = 32768
    max_work_group: int = 256
    compute_units: int = 1
    address_bits: int = 64
    gpu: bool = True
    vendor: Vendor = "other"
    compute_capability: tuple[int, int] = (0, 0)
    """It is (0, 0) unless the card is NVIDIA's."""
    argument_bytes: int = 1024
    """For all the arguments of one kernel."""


@dataclass(frozen=True)
class Option:
    """Something that the operator may set and `hashrig tune` searches."""

    name: str
    help: str
    values: tuple[int | str, ...]
    """The values to try."""
    between: tuple[int, int] | None = None
    """If set, every whole number in this range is allowed too."""

    def parse(self, text: int | str) -> int | str:
        """The value that `text` spells. Raises ValueError naming what is allowed."""
        word = str(text).strip().lower()
        for value in self.values:
            if str(value).lower() == word:
                return value
        if self.between is None:
            raise ValueError(f"{self.name} must be one of: {', '.join(map(str, self.values))}")
        low, high = self.between
        if word.isascii() and word.isdigit() and len(word) < 20 and low <= int(word) <= high:
            return int(word)
        raise ValueError(f"{self.name} must be a whole number from {low} to {high}")


PATH = Option("path", "the vendor's fast kernel or the portable one", ("fast", "portable"))
"""Every algorithm has this option, without declaring it."""
WORK_GROUP = Option("work_group", "work items in a group", (32, 64, 128, 256, 512, 1024))


@dataclass(frozen=True)
class PlanRequest:
    limits: Limits
    tuning: Tuning = field(default_factory=dict)
    epoch: Epoch | None = None
    period: int = 0
    version_rolling: bool = False
    """Whether the plan may ask for up to 16 headers that differ only in their first four bytes."""
    own_kernel: bool = False
    """Whether the operator's own source replaces that of the search kernels."""

    @property
    def nvidia(self) -> bool:
        """Whether the kernel is built with `FAST_NVIDIA`: inline PTX and warps of 32."""
        limits = self.limits
        fast = self.tuning.get(PATH.name) != "portable"
        return fast and limits.vendor == "nvidia" and limits.compute_capability >= (5, 0)

    def option(self, option: Option, default: _Value) -> _Value:
        value = self.tuning.get(option.name, default)
        if not isinstance(value, type(default)):
            raise PlanError(f"{option.name} cannot be {value!r}")
        return value

    def path(self, *available: str) -> str:
        """The path to build, given those of `Algorithm.paths` that the device can run, fastest first.

        It is "fast" if there are none, or "portable" if the operator asked for that.
        """
        wanted = str(self.tuning.get(PATH.name, "fast"))
        if wanted not in (*PATH.values, *available):
            raise PlanError(f"this device cannot run the path {wanted}")
        return available[0] if available and wanted == "fast" else wanted

    def work_group(self, default: int) -> int:
        """The chosen work-group size, or the largest power of two up to `default` that the device takes."""
        largest = 1 << (self.limits.max_work_group.bit_length() - 1)
        size = self.option(WORK_GROUP, min(default, largest))
        if size > largest:
            error = PlanError(f"work_group {size} is more than the device allows")
            raise error.with_largest(WORK_GROUP.name, largest)
        return size


@dataclass(frozen=True)
class Program:
    """OpenCL C source. The core puts the defines and its prelude in front."""

    source: str = field(repr=False)
    defines: Mapping[str, int | str] = field(default_factory=dict)
    ptx_target: str = ""
    """On NVIDIA, a target such as "sm_90a". Instructions behind the marker `//sm_90a ` are then compiled."""


@dataclass(frozen=True)
class Buffer:
    name: str
    size: int
    role: Role = "scratch"
    """The core copies the epoch's cache into "cache". The "dataset" buffers, in order, hold the dataset."""


@dataclass(frozen=True)
class Launch:
    """One kernel. It is given its standard arguments (see prelude.cl), then `buffers`, then `numbers`."""

    program: Program
    kernel: str
    work_group: int
    buffers: tuple[str, ...] = ()
    per_item: int = 1
    """Nonces, or in a set-up launch dataset items, that one work item covers."""
    lanes: int = 1
    """Work items that share one nonce."""
    groups: int = 0
    """If not 0, it always has this many work-groups, whatever the count."""
    numbers: tuple[int, ...] = ()
    """Further arguments, each a uint."""
    ends_slice: bool = False
    """Whether the core may abandon the batch after this launch, when a new job has made it worthless."""

    def global_size(self, count: int) -> int:
        if self.groups:
            return self.groups * self.work_group
        items = -(-count // self.per_item) * self.lanes
        return -(-items // self.work_group) * self.work_group


@dataclass(frozen=True)
class Setup:
    """A launch that runs once over `count` items, in pieces so that progress can be shown."""

    launch: Launch
    count: int
    job: bytes
    """The kernel's `Job` argument."""


def _first_header(headers: Sequence[bytes]) -> bytes:
    return headers[0]


@dataclass(frozen=True)
class Plan:
    search: tuple[Launch, ...]
    """Run in order for each batch of nonces."""
    buffers: tuple[Buffer, ...] = ()
    setup: tuple[Setup, ...] = ()
    max_batch: int = MAX_BATCH
    """The core never launches more nonces than this."""
    batch_step: int = 1
    """Multiples of this many nonces fill the device evenly. Any count up to `max_batch` must still work."""
    headers: int = 1
    """Header versions hashed for each nonce."""
    prepare: Callable[[Sequence[bytes]], bytes] = _first_header
    """Turns the headers into the bytes of the kernel's `Job` argument. Midstates are computed here."""
    prefix_bits: int = 64
    """How many top bits of the hash the kernel compares and reports."""
    tuning: Tuning = field(default_factory=dict)
    """The value that each option ended up with."""
    job_memory: Literal["argument", "constant", "global"] = "argument"
    """Where the kernels find their `Job`. OpenCL guarantees only 1,024 bytes for all arguments together."""
    per_job: tuple[Launch, ...] = ()
    """They run in order whenever the header changes, with the arguments of a set-up launch of one item."""
    hashes_per_nonce: int = 1
    """The work that one nonce counts for, where a nonce is a whole attempt."""
    solution_bytes: int = 0
    """If not 0, the kernel reports solutions of this size, a multiple of 4, with `report_solution`."""
    weight: int = 1
    """The `Digest.weight` of every result. The kernel is given the target that follows from it."""
    false_rate: float = 0.0
    """The part of its hashes that the kernel gets wrong by design. Rates are shown net of them."""
    miss_rate: float = 0.0
    """The part of the solutions that the kernel may lose by design."""

    @cached_property
    def sliced(self) -> bool:
        return any(launch.ends_slice for launch in self.search[:-1])


class PlanError(HashrigError):
    """No plan exists for this device with this tuning."""

    largest: tuple[str, int] | None = None
    """An option, and the largest value of it that works."""

    def with_largest(self, option: str, value: int) -> Self:
        """Add that advice to the error. A value of 0 means that none works, and adds nothing."""
        self.largest = (option, value) if value else None
        return self

    def _message(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        advice = "; the largest {} that works is {}".format(*self.largest) if self.largest else ""
        return self._message() + advice


class DoesNotFit(PlanError):
    def __init__(self, what: str, needs: int, has: int, advice: str = "") -> None:
        super().__init__(what, needs, has, advice)
        self.what, self.needs, self.has, self.advice = what, needs, has, advice

    def _message(self) -> str:
        message = f"{self.what} needs {format_bytes(self.needs)}, the device has {format_bytes(self.has)}"
        return f"{message}; {self.advice}" if self.advice else message
