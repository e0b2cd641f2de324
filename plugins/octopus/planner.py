"""Octopus's memory is Ethash's. Its job holds the tables with which the kernel evaluates polynomials."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from hashrig.algorithm import DoesNotFit, Launch, Option, Plan, PlanError, PlanRequest, Program, lazy
from hashrig_plugins.common import kernel_source
from hashrig_plugins.common.dag_plan import DagLayout, lay_out
from hashrig_plugins.octopus.points import GENERATOR, PRIME

WORK_GROUP = Option("work_group", "work items in a group", (32, 64, 128))
CHAINS = Option("chains", "nonces that 16 work items follow through the dataset at once", (4, 8, 16))
OPTIONS = (WORK_GROUP, CHAINS)
PAGE_BYTES = 256
_PARENTS = 256
_TEAM, _TEAM_BYTES = 32, 8960
_ROOTS = [(pow(GENERATOR, (PRIME - 1) // 32 * i, PRIME) + PRIME // 2) % PRIME - PRIME // 2 for i in range(16)]
_job_factors = lazy(f"{__package__}.factors:job_factors")


def _job(dag: DagLayout, headers: Sequence[bytes]) -> bytes:
    factors: bytes = _job_factors(headers[0])
    return dag.job(headers).ljust(64, b"\0") + factors


def _work_group(request: PlanRequest) -> int:
    limits = request.limits
    most = min(limits.max_work_group, limits.local_memory // _TEAM_BYTES * _TEAM)
    if most < _TEAM:
        raise PlanError(
            f"the kernel needs work-groups of {_TEAM}, with {_TEAM_BYTES:,} bytes of local memory"
        )
    largest = 1 << most.bit_length() - 1
    group = request.work_group(min(largest, 64 if limits.gpu else _TEAM))
    if (needs := group // _TEAM * _TEAM_BYTES) > limits.local_memory:
        error = DoesNotFit(f"work_group {group}'s local memory", needs, limits.local_memory)
        raise error.with_largest(WORK_GROUP.name, largest)
    return group


def plan(request: PlanRequest) -> Plan:
    dag = lay_out(request, PAGE_BYTES)
    group, chains = _work_group(request), request.option(CHAINS, 4)
    defines = {
        **dag.defines,
        "CHAINS": chains,
        "PRIME": PRIME,
        "PRIME_INVERSE": f"{pow(PRIME, -1, 2**32)}u",
        "ROOTS": "{" + ", ".join(map(str, _ROOTS)) + "}",
    }
    setup = dag.setup(request.limits, _PARENTS)
    builder = replace(setup.launch.program, source=kernel_source(__package__, "build.cl"))
    return Plan(
        search=(Launch(Program(kernel_source(__package__), defines), "search", group, dag.names),),
        buffers=dag.buffers,
        setup=(replace(setup, launch=replace(setup.launch, program=builder)),),
        batch_step=group * request.limits.compute_units,
        prepare=partial(_job, dag),
        job_memory="global",
        tuning={WORK_GROUP.name: group, CHAINS.name: chains},
    )
