"""ProgPoW's memory is Ethash's, and its kernel holds one period's program."""

from collections.abc import Sequence

from hashrig.algorithm import WORK_GROUP, DoesNotFit, Launch, Option, Plan, PlanRequest, Program
from hashrig_plugins.common import kernel_source
from hashrig_plugins.common.dag_plan import chosen_team_group, lay_out
from hashrig_plugins.progpow.program import program_defines
from hashrig_plugins.progpow.variant import Variant

TABLE = Option("table", "where the dataset's first 16 KiB are kept, if there is room", ("local", "global"))
CHAINS = Option("chains", "nonces that a team of 16 work items mixes at once", (1, 2))
OPTIONS = (WORK_GROUP, CHAINS, TABLE)
PAGE_BYTES = 256
_TABLE_BYTES = 16384
_SLOT_BYTES = 68


def _array(words: Sequence[int]) -> str:
    return "{" + ", ".join(f"{word:#x}u" for word in words) + "}"


def plan(variant: Variant, request: PlanRequest) -> Plan:
    limits = request.limits
    dag = lay_out(request, PAGE_BYTES)
    if dag.parts[0].size < _TABLE_BYTES:
        raise DoesNotFit("the first buffer of the DAG", _TABLE_BYTES, dag.parts[0].size)
    chains = request.option(CHAINS, 2 if request.nvidia and limits.compute_capability >= (8, 0) else 1)
    group = chosen_team_group(request, 256 // chains if limits.gpu else 32, _SLOT_BYTES)
    table = request.option(TABLE, "local" if limits.gpu else "global")
    if group * _SLOT_BYTES + _TABLE_BYTES > limits.local_memory:
        table = "global"
    defines = {
        **dag.defines,
        **program_defines(variant, request.period),
        "REGISTERS": variant.registers,
        "FIRST_PADDING": _array(variant.first_padding),
        "LAST_PADDING": _array(variant.last_padding),
        "SHORT_SEED": int(variant.short_seed),
        "CHAINS": chains,
        "LOCAL_TABLE": int(table == "local"),
        "DAG_BUFFERS": len(dag.parts),
    }
    return Plan(
        search=(Launch(Program(kernel_source(__package__), defines), "search", group, dag.names),),
        buffers=dag.buffers,
        setup=(dag.setup(limits, variant.parents),),
        batch_step=group * limits.compute_units,
        prepare=dag.job,
        tuning={WORK_GROUP.name: group, CHAINS.name: chains, TABLE.name: table},
    )
