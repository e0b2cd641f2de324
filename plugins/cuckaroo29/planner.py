"""Plans the search of one graph: generate its edges, trim them, and find the cycles among the rest."""

from dataclasses import replace
from functools import lru_cache

from hashrig.algorithm import WORK_GROUP, Buffer, DoesNotFit, Launch, Option, Plan, PlanRequest
from hashrig_plugins.common.scratch_plan import usable_local_memory
from hashrig_plugins.cuckaroo29.proof import BLOCK_EDGES, CYCLE_LENGTH, SOLUTION
from hashrig_plugins.cuckaroo29.shape import MOST_CYCLES, USUAL_LOCAL_BYTES, Shape
from hashrig_plugins.cuckaroo29.trimming import MOST_PARTS, Trimming

_LOCAL_KIB = (32, 48, 192)
"""The last leaves a Hopper card enough first-level cache: all of its 227 KiB is slower."""
ROUNDS = Option("rounds", "rounds of trimming before the search for cycles", (32, 40, 48), (8, 200))
PARTS = Option("parts", "buffers for the edges; more need less memory", (1, 2, MOST_PARTS))
LOCAL_KIB = Option("local_kib", "KiB of local memory for each work-group", _LOCAL_KIB)
OPTIONS = (replace(WORK_GROUP, values=(256, 512, 1024), between=(64, 1024)), ROUNDS, PARTS, LOCAL_KIB)
"""The work-group is that of `trim`."""

_GRAPH_BYTES = 40 + MOST_CYCLES * CYCLE_LENGTH * 12
_MISS_RATE = 0.002
"""Cycles are lost only to an overfull bucket, or where two edges join the same two nodes."""


@lru_cache(maxsize=16)
def _plan(shape: Shape) -> Plan:
    kernels, rounds = shape.trimming()
    trimming = Trimming(kernels, shape.parts)
    left = trimming.add(rounds)
    group = min(128, shape.coarse_group)

    def launch(kernel: str, items: int, buffers: tuple[str, ...], *numbers: int) -> Launch:
        bare = shape.launch("cycles.cl", kernel, group)
        return replace(bare, buffers=buffers, groups=-(-items // group), numbers=numbers)

    filling = 16 * group * shape.compute_units
    bits, tables = min(left.capacity.bit_length(), shape.edge_bits), left.other_buffer
    count_bytes, head_bytes = -(-trimming.counts // 4) * 16, 8 << bits
    sizes = {**trimming.sizes, "counts": count_bytes, "graph": _GRAPH_BYTES}
    sizes[tables] = max(sizes[tables], head_bytes + 16 * left.capacity)
    lists, numbers = ("counts", left.buffer, tables), (*left.arguments, bits)
    return Plan(
        search=(
            launch("make_keys", 1, ("graph",)),
            launch("clear", min(filling, count_bytes // 16), ("counts",), count_bytes // 16),
            *trimming.launches,
            launch("clear", min(filling, head_bytes // 16), (tables,), head_bytes // 16),
            launch("link_chains", 2 * left.capacity, lists, *numbers),
            launch("link_rings", 2 * left.capacity, lists, *numbers),
            launch("find_cycles", left.capacity, ("graph", *lists), *numbers, shape.rounds % 2),
            launch("recover_numbers", min(filling, (1 << shape.edge_bits) // BLOCK_EDGES), ("graph",)),
            launch("report_cycles", MOST_CYCLES, ("graph",)),
        ),
        buffers=tuple(Buffer(name, size) for name, size in sizes.items()),
        max_batch=1,
        prefix_bits=0,
        solution_bytes=SOLUTION.size,
        miss_rate=_MISS_RATE,
    )


def plan(edge_bits: int, request: PlanRequest) -> Plan:
    limits, usable = request.limits, usable_local_memory(request)
    nvidia = limits.vendor == "nvidia" and usable >= USUAL_LOCAL_BYTES
    most_kib = max((kib for kib in _LOCAL_KIB if kib << 10 <= usable), default=0)
    local_kib = request.option(LOCAL_KIB, most_kib if nvidia else 32)
    if local_kib > most_kib:
        refusal = DoesNotFit("a work-group's local memory", local_kib << 10, usable)
        raise refusal.with_largest(LOCAL_KIB.name, most_kib)
    usual_group = 512 if nvidia else 256 if limits.gpu else 128
    group = request.work_group(usual_group)
    coarse_group = 1024 if nvidia and local_kib << 10 > USUAL_LOCAL_BYTES else usual_group
    coarse_group = min(coarse_group, 1 << limits.max_work_group.bit_length() - 1)
    rounds = request.option(ROUNDS, max(8, 4 * edge_bits - 76))

    for parts in [request.option(PARTS, 0)] if PARTS.name in request.tuning else (1, 2, MOST_PARTS):
        shape = Shape(edge_bits, rounds, parts, local_kib << 10, group, coarse_group, limits.compute_units)
        found = _plan(shape)
        sizes = [buffer.size for buffer in found.buffers]
        if sum(sizes) <= limits.memory and max(sizes) <= limits.max_buffer:
            break
    # If not even the last fits, the core says what it needs.
    chosen = group, rounds, parts, local_kib
    return replace(found, tuning={option.name: value for option, value in zip(OPTIONS, chosen, strict=True)})
