"""Plans the search of one graph: generate its edges, trim them, and find the cycles among the rest."""

from dataclasses import dataclass, replace
from functools import lru_cache

from hashrig.algorithm import WORK_GROUP, Buffer, DoesNotFit, Launch, Option, Plan, PlanRequest, Program
from hashrig_plugins.common import kernel_source
from hashrig_plugins.cuckaroo29.proof import BLOCK_EDGES, CYCLE_LENGTH, SOLUTION
from hashrig_plugins.cuckaroo29.rounds import MOST_WAYS, schedule
from hashrig_plugins.cuckaroo29.trimming import EDGE_BYTES, MOST_PARTS, Buckets, Trimming

ROUNDS = Option("rounds", "rounds of trimming before the search for cycles", (24, 32, 48), (8, 200))
PARTS = Option("parts", "buffers for the edges; more need less memory", (1, 2, MOST_PARTS))
LOCAL_KIB = Option("local_kib", "KiB of local memory for each work-group", (32, 48))
OPTIONS = (replace(WORK_GROUP, values=(256, 512, 1024), between=(64, 1024)), ROUNDS, PARTS, LOCAL_KIB)
"""The work-group is that of `trim`."""

_MOST_CYCLES = 8
_GRAPH_BYTES = 40 + _MOST_CYCLES * CYCLE_LENGTH * 12
_TABLE_BYTES = 8 * MOST_WAYS + 64
_HELD_FOR_EACH_STAGED = 1.5
"""The first round keeps 63% of a bucket's edges."""
_MISS_RATE = 0.002
"""Cycles are lost only to an overfull bucket, or where two edges join the same two nodes."""
_GENERATE_GROUP, _SPLIT_GROUP, _STEPS_UNROLLED = 128, 256, 16


@dataclass(frozen=True)
class _Shape:
    edge_bits: int
    rounds: int
    parts: int
    staged: int
    """The edges that a work-group can sort in local memory."""
    trim_group: int
    largest_group: int
    compute_units: int
    steps_unrolled: int

    def launch(self, file: str, kernel: str, group: int, **defines: int) -> Launch:
        defines |= {"EDGE_BITS": self.edge_bits, "MOST_CYCLES": _MOST_CYCLES}
        return Launch(Program(kernel_source(__package__, file), defines), kernel, group, groups=1)


def _trimming(shape: _Shape) -> tuple[Trimming, Buckets]:
    staged, counter_bits = shape.staged, min(shape.edge_bits, (16 * shape.staged).bit_length() - 1)
    trim_held = -(-int(staged * _HELD_FOR_EACH_STAGED) // shape.trim_group)
    rounds = schedule(
        shape.edge_bits, shape.rounds, shape.parts, trim_held * shape.trim_group, staged, 1 << counter_bits
    )
    ways = max(max(each.ranges, each.ways) for each in rounds)

    def sorting(kernel: str, group: int, held: int, **defines: int) -> Launch:
        defines |= {"HELD": held, "STAGED": min(staged, held * group), "MOST_WAYS": ways}
        return shape.launch(f"{kernel}.cl", kernel, group, **defines)

    group = min(_GENERATE_GROUP, shape.largest_group)
    turns = -(-BLOCK_EDGES // (staged // group))
    generate = sorting(
        "generate", group, -(-BLOCK_EDGES // turns), PARTS=shape.parts, STEPS_UNROLLED=shape.steps_unrolled
    )
    generate = replace(generate, groups=(1 << shape.edge_bits) // BLOCK_EDGES // group)
    group = min(_SPLIT_GROUP, shape.largest_group)
    split = sorting("split", group, staged // group)
    # One group computes while the other waits for memory. Two of 1,024 would have too few registers.
    resident = 2 if shape.trim_group < 1024 else 1
    trim = sorting("trim", shape.trim_group, trim_held, COUNTER_BITS=counter_bits, RESIDENT_GROUPS=resident)
    trimming = Trimming(generate, split, trim, staged // group * group, shape.parts)
    return trimming, trimming.add(rounds)


@lru_cache(maxsize=16)
def _plan(shape: _Shape) -> Plan:
    trimming, left = _trimming(shape)
    group = min(128, shape.largest_group)

    def launch(kernel: str, items: int, buffers: tuple[str, ...], *numbers: int) -> Launch:
        bare = shape.launch("cycles.cl", kernel, group)
        return replace(bare, buffers=buffers, groups=-(-items // group), numbers=numbers)

    filling = 16 * group * shape.compute_units
    bits = min(left.capacity.bit_length(), shape.edge_bits)
    count_bytes, head_bytes = -(-trimming.counts // 4) * 16, 8 << bits
    sizes = {**trimming.sizes, "counts": count_bytes, "graph": _GRAPH_BYTES}
    sizes["fine"] = max(sizes["fine"], head_bytes + 16 * left.capacity)
    lists, numbers = ("counts", left.buffer, "fine"), (left.start, left.counts, left.capacity, bits)
    return Plan(
        search=(
            launch("make_keys", 1, ("graph",)),
            launch("clear", min(filling, count_bytes // 16), ("counts",), count_bytes // 16),
            *trimming.launches,
            launch("clear", min(filling, head_bytes // 16), ("fine",), head_bytes // 16),
            launch("link_chains", 2 * left.capacity, lists, *numbers),
            launch("link_rings", 2 * left.capacity, lists, *numbers),
            launch("find_cycles", left.capacity, ("graph", *lists), *numbers, shape.rounds % 2),
            launch("recover_numbers", min(filling, (1 << shape.edge_bits) // BLOCK_EDGES), ("graph",)),
            launch("report_cycles", _MOST_CYCLES, ("graph",)),
        ),
        buffers=tuple(Buffer(name, size) for name, size in sizes.items()),
        max_batch=1,
        prefix_bits=0,
        solution_bytes=SOLUTION.size,
        miss_rate=_MISS_RATE,
    )


def plan(edge_bits: int, request: PlanRequest) -> Plan:
    limits = request.limits
    nvidia = limits.vendor == "nvidia" and limits.local_memory >= 48 << 10
    local_kib = request.option(LOCAL_KIB, 48 if nvidia else 32)
    if local_kib << 10 > limits.local_memory:
        refusal = DoesNotFit("a work-group's local memory", local_kib << 10, limits.local_memory)
        raise refusal.with_largest(LOCAL_KIB.name, 32 if limits.local_memory >= 32 << 10 else 0)
    staged = min(((local_kib << 10) - _TABLE_BYTES) // EDGE_BYTES, max(512, 1 << edge_bits - 6))
    group = request.work_group(512 if nvidia else 256 if limits.gpu else 128)
    rounds = request.option(ROUNDS, max(8, 3 * edge_bits - 55))
    largest = min(1 << limits.max_work_group.bit_length() - 1, 256 if limits.gpu else 128)
    unrolled = _STEPS_UNROLLED if limits.gpu else 8

    for parts in [request.option(PARTS, 0)] if PARTS.name in request.tuning else (1, 2, MOST_PARTS):
        found = _plan(
            _Shape(edge_bits, rounds, parts, staged, group, largest, limits.compute_units, unrolled)
        )
        sizes = [buffer.size for buffer in found.buffers]
        if sum(sizes) <= limits.memory and max(sizes) <= limits.max_buffer:
            break
    # If not even the last fits, the core says what it needs.
    chosen = group, rounds, parts, local_kib
    return replace(found, tuning={option.name: value for option, value in zip(OPTIONS, chosen, strict=True)})
