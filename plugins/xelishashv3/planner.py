"""Plans a batch of hashes that each have a scratchpad, and whose walk is cut into slices."""

from collections.abc import Sequence
from dataclasses import replace

from hashrig.algorithm import (
    WORK_GROUP,
    Buffer,
    DoesNotFit,
    Launch,
    Limits,
    Option,
    Plan,
    PlanRequest,
    Program,
)
from hashrig_plugins.common import kernel_source
from hashrig_plugins.common.scratch_plan import CONCURRENCY

INTERLEAVE = Option("interleave", "scratchpads that are interleaved word by word", (1, 8, 32))
OPTIONS = (replace(WORK_GROUP, values=(4, 8, 16, 32, 64)), INTERLEAVE, CONCURRENCY)
"""The work-group is the walk's. One narrower than a warp leaves lanes idle, but waits for fewer reads."""
_BUFFERS = 4
_WALK_BYTES, _CHUNK_WORDS, _FILL_PIECES = 24, 128, 16
_SLICES_IN_A_PASS = 32
_MOST_IN_FLIGHT = 1 << 16
_WITH_HBM = ((6, 0), (7, 0), (8, 0), (9, 0), (10, 0))


def _prepare(headers: Sequence[bytes]) -> bytes:
    return headers[0][:40] + bytes(8) + headers[0][40:] + bytes(16)


def _usual_concurrency(limits: Limits, group: int) -> int:
    """More hashes raise the rate, but lengthen the batch, half of which each new block throws away."""
    for_each_unit = 128 if limits.compute_capability in _WITH_HBM else 64 if limits.gpu else 0
    return max(group, for_each_unit) * limits.compute_units


def _concurrency(request: PlanRequest, pad_bytes: int, group: int) -> tuple[int, int]:
    """The hashes in flight, and the pads in each buffer. Both are multiples of `group`."""
    limits, each = request.limits, pad_bytes + _WALK_BYTES
    per_buffer = limits.max_buffer // pad_bytes // group * group
    most = min(limits.memory // each, _BUFFERS * per_buffer, _MOST_IN_FLIGHT) // group * group
    asked = request.option(CONCURRENCY, min(most, _usual_concurrency(limits, group)))
    hashes = max(group, asked // group * group)
    if hashes <= most:
        return hashes, min(hashes, per_buffer)
    room = min(limits.memory, _BUFFERS * per_buffer * each or limits.max_buffer, _MOST_IN_FLIGHT * each)
    refusal = DoesNotFit(f"a concurrency of {hashes}", hashes * each, room)
    if most:
        raise refusal.with_largest(CONCURRENCY.name, most)
    raise refusal.with_largest(WORK_GROUP.name, 32 if group > 32 and room >= 32 * each else 0)


def plan(pad_words: int, request: PlanRequest) -> Plan:
    limits, pad_bytes, half = request.limits, 8 * pad_words, pad_words // 2
    group = request.work_group(32)
    lanes = request.option(INTERLEAVE, 32 if group >= 32 else 8)
    hashes, per_buffer = _concurrency(request, pad_bytes, max(group, lanes))
    buffers = [
        Buffer(f"pads{index}", min(per_buffer, hashes - start) * pad_bytes)
        for index, start in enumerate(range(0, hashes, per_buffer))
    ]
    pads = tuple(buffer.name for buffer in (buffers * _BUFFERS)[:_BUFFERS])
    steps = half // (_SLICES_IN_A_PASS if limits.gpu else 8)
    defines = {"PAD_WORDS": pad_words, "LANES": lanes, "FILL_PIECES": _FILL_PIECES, "SLICE_STEPS": steps}
    defines["BLAKE3_UNROLL"] = 7 if request.nvidia else 1
    shared_group = min(64 if limits.vendor == "amd" else 32, limits.max_work_group)

    def shared(file: str, kernel: str, pieces: int) -> Launch:
        program = Program(kernel_source(__package__, file), defines)
        return Launch(program, kernel, shared_group, pads, lanes, lanes * pieces, numbers=(per_buffer,))

    def walking(kernel: str, *numbers: int) -> Launch:
        program = Program(kernel_source(__package__, "walk.cl"), defines)
        return Launch(program, kernel, group, ("walks", *pads), numbers=(per_buffer, *numbers))

    search = [shared("fill.cl", "fill", _FILL_PIECES)]
    for number in range(2):
        search.append(walking("begin_pass", number))
        search += [replace(walking("walk", number, step), ends_slice=True) for step in range(0, half, steps)]
    search += [
        shared("finish.cl", "hash_chunks", pad_words // _CHUNK_WORDS),
        shared("finish.cl", "hash_tree", 1),
    ]
    return Plan(
        search=tuple(search),
        buffers=(*buffers, Buffer("walks", hashes * _WALK_BYTES)),
        max_batch=hashes,
        batch_step=hashes,
        prepare=_prepare,
        tuning={WORK_GROUP.name: group, INTERLEAVE.name: lanes, CONCURRENCY.name: hashes},
    )
