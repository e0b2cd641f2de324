"""Qhash needs no memory: the plan is the shape of the launch, and the kernel's two tables."""

import math
import struct
from collections.abc import Sequence

from hashrig.algorithm import WORK_GROUP, Launch, Option, Plan, PlanRequest, Program
from hashrig_plugins.common import kernel_source
from hashrig_plugins.common.sha256_start import header_start, round_inputs
from hashrig_plugins.qhash.rules import rules_of

PER_ITEM = Option("per_item", "nonces that each work item hashes", (1, 4, 16, 64))
OPTIONS = (WORK_GROUP, PER_ITEM)
FALSE_RATE = 0.0072

_PADDING_BLOCK = b"\x80" + (8 * 64).to_bytes(63)
_TABLES = {
    "PADDING_VALUES": "{" + ", ".join(f"{word:#x}U" for word in round_inputs(_PADDING_BLOCK)) + "}",
    "COSINE_VALUES": "{" + ", ".join(f"{math.cos(i * math.pi / 16):.12f}f" for i in range(32)) + "}",
}


def _prepare(headers: Sequence[bytes]) -> bytes:
    header, rules = headers[0], rules_of(headers[0])
    tail = struct.unpack(">3I", header[64:76])
    return struct.pack("<22I", *header_start(header), *tail, rules.angle_offset, rules.zero_byte_limit, 1)


def plan(request: PlanRequest) -> Plan:
    limits = request.limits
    # The warps of a large group stay close together in the long loop, and so share what is fetched of it.
    group = request.work_group(512 if request.nvidia else 256 if limits.gpu else 64)
    per_item = request.option(PER_ITEM, 4)
    program = Program(kernel_source(__package__), {"PER_ITEM": per_item, **_TABLES})
    return Plan(
        search=(Launch(program, "search", group, per_item=per_item),),
        batch_step=group * per_item * limits.compute_units,
        prepare=_prepare,
        prefix_bits=32,
        false_rate=FALSE_RATE,
        tuning={WORK_GROUP.name: group, PER_ITEM.name: per_item},
    )
