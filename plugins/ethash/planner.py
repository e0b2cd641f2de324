"""Ethash's memory is its dataset and the cache that it is built from."""

from hashrig.algorithm import WORK_GROUP, Launch, Plan, PlanRequest, Program
from hashrig_plugins.common import kernel_source
from hashrig_plugins.common.dag_plan import TEAM_BYTES_PER_ITEM, chosen_team_group, lay_out

OPTIONS = (WORK_GROUP,)
PAGE_BYTES = 128
PARENTS = 256


def plan(request: PlanRequest) -> Plan:
    limits = request.limits
    dag = lay_out(request, PAGE_BYTES)
    group = chosen_team_group(request, 128 if request.nvidia else 64, TEAM_BYTES_PER_ITEM)
    return Plan(
        search=(Launch(Program(kernel_source(__package__), dag.defines), "search", group, dag.names),),
        buffers=dag.buffers,
        setup=(dag.setup(limits, PARENTS),),
        batch_step=group * limits.compute_units,
        prepare=dag.job,
        tuning={WORK_GROUP.name: group},
    )
