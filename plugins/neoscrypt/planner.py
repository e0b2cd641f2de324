"""NeoScrypt needs 32 KiB of scratch for each hash in flight, so memory sets the largest batch."""

from collections.abc import Sequence

from hashrig.algorithm import WORK_GROUP, Buffer, DoesNotFit, Launch, Option, Plan, PlanRequest, Program
from hashrig_plugins.common import kernel_source
from hashrig_plugins.common.scratch_plan import ACCESS, CONCURRENCY, concurrency, usable_local_memory

UNROLL = Option("unroll", "double rounds in each turn of the Salsa and ChaCha loops", (1, 2, 5))
OPTIONS = (WORK_GROUP, CONCURRENCY, ACCESS, UNROLL)
SCRATCH_BYTES = 32768
BLOCK_BYTES = 512
_LOCAL_PER_ITEM = 272
_LOCAL_PER_GROUP = 640


def _prepare(headers: Sequence[bytes]) -> bytes:
    return headers[0] + (1).to_bytes(4, "little")


def plan(request: PlanRequest) -> Plan:
    limits = request.limits
    local_memory = usable_local_memory(request)
    room = max(1, (local_memory - _LOCAL_PER_GROUP) // _LOCAL_PER_ITEM)
    largest = 1 << (room.bit_length() - 1)
    # One group that fills a compute unit keeps its lanes in step, so that a batch has no long tail.
    wanted = 512 if largest >= 512 and request.nvidia else 64 if limits.gpu else 32
    group = request.work_group(min(largest, wanted))
    if (local := group * _LOCAL_PER_ITEM + _LOCAL_PER_GROUP) > local_memory:
        raise DoesNotFit(f"work_group {group}'s local memory", local, local_memory).with_largest(
            "work_group", largest
        )
    wave = max(group, 512 if limits.gpu else 0) * limits.compute_units
    hashes = concurrency(request, SCRATCH_BYTES, BLOCK_BYTES, group, wave, 4 if limits.gpu else 8)
    access = request.option(ACCESS, "staged" if limits.gpu else "direct") if group >= 16 else "direct"
    # Small groups drift apart, and then only the shortest loop stays in NVIDIA's instruction cache.
    drifting = request.nvidia and group < 512
    unroll = request.option(UNROLL, 2 if limits.gpu and not drifting else 1)
    defines = {"STAGED": int(access == "staged"), "ROUND_UNROLL": unroll}
    program = Program(kernel_source(__package__), defines)
    return Plan(
        search=(
            Launch(program, "derive", group, ("blocks",)),
            Launch(program, "mix_chacha", group, ("blocks", "scratch")),
            Launch(program, "mix_salsa", group, ("blocks", "scratch")),
            Launch(program, "finish", group, ("blocks",)),
        ),
        buffers=(Buffer("blocks", hashes * BLOCK_BYTES), Buffer("scratch", hashes * SCRATCH_BYTES)),
        max_batch=hashes,
        batch_step=min(wave, hashes),
        prepare=_prepare,
        tuning={WORK_GROUP.name: group, CONCURRENCY.name: hashes, ACCESS.name: access, UNROLL.name: unroll},
    )
