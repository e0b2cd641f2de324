"""scrypt needs 128 KiB of scratch for each hash in flight. A lookup gap trades that memory for arithmetic."""

import struct
from collections.abc import Sequence

from hashrig.algorithm import WORK_GROUP, Buffer, DoesNotFit, Launch, Option, Plan, PlanRequest, Program
from hashrig_plugins.common import kernel_source
from hashrig_plugins.common.scratch_plan import ACCESS, CONCURRENCY, concurrency, usable_local_memory

LOOKUP_GAP = Option(
    "lookup_gap", "store every n-th row of the scratchpad, and recompute the rest", (1, 2, 3, 4), (1, 64)
)
UNROLL = Option("unroll", "double rounds in each turn of the Salsa loop", (1, 2, 4))
OPTIONS = (WORK_GROUP, LOOKUP_GAP, CONCURRENCY, ACCESS, UNROLL)
_ROWS, _ROW_BYTES = 1024, 128
_LOCAL_PER_ITEM = _ROW_BYTES + 16
_BUSY_LANES = 128
"""With fewer hashes than this, a GPU's compute unit idles for longer than a gap's extra work takes."""
_WIDEST_OWN_GAP = 8


def _prepare(headers: Sequence[bytes]) -> bytes:
    return struct.pack("<20I", *struct.unpack(">19I", headers[0]), 1)


def _scratch_bytes(gap: int) -> int:
    return -(-_ROWS // gap) * _ROW_BYTES


def _lookup_gap(request: PlanRequest, memory: int) -> int:
    """The operator's, or else the smallest at which the hashes that are asked for, or needed, fit."""
    limits = request.limits
    busy = _BUSY_LANES * limits.compute_units if limits.gpu else 1
    hashes = max(request.option(CONCURRENCY, busy), request.option(WORK_GROUP, 1))
    fitting = (gap for gap in range(1, _WIDEST_OWN_GAP) if hashes * _scratch_bytes(gap) <= memory)
    return request.option(LOOKUP_GAP, next(fitting, _WIDEST_OWN_GAP))


def _work_group(request: PlanRequest, wanted: int, needs: Sequence[tuple[str, int, int]]) -> int:
    """Each need is a kind of memory, the bytes of it that a work item takes, and the bytes there are."""
    what, each, there = min(needs, key=lambda need: need[2] // need[1])
    largest = 1 << (there // each).bit_length() >> 1
    group = request.work_group(max(1, min(wanted, largest)))
    if group > largest:
        raise DoesNotFit(f"work_group {group}'s {what}", group * each, there).with_largest(
            "work_group", largest
        )
    return group


def plan(request: PlanRequest) -> Plan:
    limits = request.limits
    memory = min(limits.memory, limits.max_buffer)
    gap = _lookup_gap(request, memory)
    scratch = _scratch_bytes(gap)
    access = request.option(ACCESS, "staged" if limits.gpu else "direct")
    needs = [("scratchpad", scratch, memory)]
    if access == "staged":
        needs.append(("local memory", _LOCAL_PER_ITEM, usable_local_memory(request)))
    roomy = memory >= 512 * limits.compute_units * scratch
    group = _work_group(request, 512 if request.nvidia and roomy else 64 if limits.gpu else 32, needs)
    if group < 8:  # Staging takes eight lanes to a row.
        access = "direct"
    wave = max(group, 512 if limits.gpu else 0) * limits.compute_units
    hashes = concurrency(request, scratch, 0, group, wave, 2 if limits.gpu else 8)
    unroll = request.option(UNROLL, 4 if request.nvidia else 2 if limits.gpu else 1)
    defines = {"GAP": gap, "STAGED": int(access == "staged"), "ROUND_UNROLL": unroll}
    chosen: tuple[int | str, ...] = (group, gap, hashes, access, unroll)
    return Plan(
        search=(Launch(Program(kernel_source(__package__), defines), "search", group, ("scratch",)),),
        buffers=(Buffer("scratch", hashes * scratch),),
        max_batch=hashes,
        batch_step=min(wave, hashes),
        prepare=_prepare,
        tuning={option.name: value for option, value in zip(OPTIONS, chosen, strict=True)},
    )
