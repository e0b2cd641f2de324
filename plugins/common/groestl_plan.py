"""Plans a kernel that is built on groestl.cl."""

from hashrig.algorithm import WORK_GROUP, DoesNotFit, Launch, Option, Plan, PlanRequest, Program
from hashrig_plugins.common.groestl_start import SBOX, prepare

PER_ITEM = Option("per_item", "nonces that each work item hashes", (1, 2, 4, 8))
COPIES = Option("table_copies", "copies of the 1 KiB table in local memory", (1, 4, 8, 16, 32))
OPTIONS = (WORK_GROUP, PER_ITEM, COPIES)
_TABLE_BYTES = 1024
_SBOX = ",".join(map(str, SBOX))


def plan_groestl(request: PlanRequest, source: str, gpu_group: int = 512) -> Plan:
    limits = request.limits
    room = limits.local_memory // _TABLE_BYTES
    fitting = [n for n in (32, 16, 8, 4) if n <= room and limits.gpu] + [1]
    copies = request.option(COPIES, fitting[0])
    if copies > room:
        raise DoesNotFit(
            "the Groestl table in local memory", copies * _TABLE_BYTES, limits.local_memory
        ).with_largest("table_copies", fitting[0] if room else 0)
    group = request.work_group(gpu_group if limits.gpu else 32)
    # Each group fills its own table, which a small one has to spread over more nonces.
    per_item = request.option(PER_ITEM, 8 if limits.gpu and group <= 64 else 1)
    program = Program(source, {"COPIES": copies, "PER_ITEM": per_item, "SBOX": _SBOX})
    return Plan(
        search=(Launch(program, "search", group, per_item=per_item),),
        batch_step=max(group, 512 if limits.gpu else 0) * per_item * limits.compute_units,
        prepare=prepare,
        tuning={WORK_GROUP.name: group, PER_ITEM.name: per_item, COPIES.name: copies},
    )
