"""Plans the memory of a kernel that is built on dag.cl."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

from hashrig.algorithm import (
    WORK_GROUP,
    Buffer,
    DoesNotFit,
    Epoch,
    Launch,
    Limits,
    PlanError,
    PlanRequest,
    Program,
    Setup,
)
from hashrig_plugins.common.sources import kernel_source

ITEM_BYTES = 64
MAX_PARTS = 16
TEAM_BYTES_PER_ITEM = 80
"""Local memory, as in team.cl."""


@dataclass(frozen=True)
class DagLayout:
    epoch: Epoch
    page_bytes: int
    parts: tuple[Buffer, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(part.name for part in self.parts)

    @property
    def buffers(self) -> tuple[Buffer, ...]:
        return Buffer("cache", self.epoch.cache_bytes, "cache"), *self.parts

    @property
    def defines(self) -> dict[str, int | str]:
        return {
            "PAGE_BYTES": self.page_bytes,
            "DAG_ARGS": ", ".join(f"__global uint4 *{name}" for name in self.names),
            "DAG_PARTS": ", ".join(self.names),
        }

    def job(self, headers: Sequence[bytes]) -> bytes:
        items, pages = self.epoch.cache_bytes // ITEM_BYTES, self.epoch.dataset_bytes // self.page_bytes
        part_pages = self.parts[0].size // self.page_bytes
        return struct.pack(
            "<32s6I", headers[0], items, items and 2**32 // items, pages, 2**32 // pages, part_pages, 0
        )

    def setup(self, limits: Limits, parents: int) -> Setup:
        program = Program(kernel_source(__package__, "dag.cl"), {**self.defines, "DAG_PARENTS": parents})
        launch = Launch(program, "build_dag", team_group(limits, 128), ("cache", *self.names))
        return Setup(launch, self.epoch.dataset_bytes // ITEM_BYTES, self.job([b""]))


def team_group(limits: Limits, wanted: int) -> int:
    """The largest work-group up to `wanted` whose teams fit in local memory."""
    most = min(wanted, limits.max_work_group, limits.local_memory // TEAM_BYTES_PER_ITEM)
    if most < 16:
        raise PlanError(
            "the kernel needs work-groups of at least 16, with 80 bytes of local memory for each item"
        )
    return 1 << (most.bit_length() - 1)


def chosen_team_group(request: PlanRequest, usual: int, bytes_per_item: int) -> int:
    """The operator's work-group, or else `team_group`'s. Raises DoesNotFit if local memory cannot hold it."""
    limits = request.limits
    group = request.work_group(team_group(limits, usual))
    if (needs := group * bytes_per_item) > limits.local_memory:
        error = DoesNotFit(f"work_group {group}'s local memory", needs, limits.local_memory)
        raise error.with_largest(WORK_GROUP.name, team_group(limits, group))
    return group


def lay_out(request: PlanRequest, page_bytes: int) -> DagLayout:
    """The dataset in as few buffers of equal size as the device allows."""
    limits, epoch = request.limits, request.epoch
    if epoch is None:
        raise PlanError("a dataset needs an epoch")
    what = f"the {'DAG' if epoch.cache_bytes else 'dataset'} of epoch {epoch.number}"
    if (needs := epoch.dataset_bytes + epoch.cache_bytes) > limits.memory:
        raise DoesNotFit(f"{what}, with its cache," if epoch.cache_bytes else what, needs, limits.memory)
    pages = -(-epoch.dataset_bytes // page_bytes)
    smallest = max(epoch.cache_bytes, -(-pages // MAX_PARTS) * page_bytes)
    if smallest > limits.max_buffer:
        raise DoesNotFit(f"each buffer of {what}", smallest, limits.max_buffer)
    count = -(-pages // (limits.max_buffer // page_bytes))
    each = -(-pages // count)
    sizes = [min(each, pages - first) * page_bytes for first in range(0, pages, each)]
    return DagLayout(
        epoch, page_bytes, tuple(Buffer(f"dag{i}", size, "dataset") for i, size in enumerate(sizes))
    )
