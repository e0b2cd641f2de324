"""Autolykos2's memory is one block's table. Size and height are arguments, so no block needs a compiler."""

from hashrig.algorithm import WORK_GROUP, Launch, Option, Plan, PlanRequest, Program, Setup
from hashrig_plugins.autolykos2.table import ELEMENT_BYTES
from hashrig_plugins.common import kernel_source
from hashrig_plugins.common.dag_plan import chosen_team_group, lay_out, team_group

TEAM = Option("team", "work items that read an element together", (1, 2))
OPTIONS = (WORK_GROUP, TEAM)
_SLOT_BYTES = 72


def plan(request: PlanRequest) -> Plan:
    limits = request.limits
    table = lay_out(request, ELEMENT_BYTES)
    usual_group = team_group(limits, 128 if request.nvidia else 64)
    group, team = chosen_team_group(request, usual_group, _SLOT_BYTES), request.option(TEAM, 2)
    builder = Program(kernel_source(__package__, "table.cl"), table.defines)
    build = Launch(builder, "build_table", usual_group, table.names, numbers=(table.epoch.number,))
    searcher = Program(kernel_source(__package__), {**table.defines, "TEAM": team})
    return Plan(
        search=(Launch(searcher, "search", group, table.names),),
        buffers=table.parts,
        setup=(Setup(build, table.epoch.dataset_bytes // ELEMENT_BYTES, table.job([b""])),),
        batch_step=group * limits.compute_units,
        prepare=table.job,
        tuning={WORK_GROUP.name: group, TEAM.name: team},
    )
