"""sha256d needs no memory: the plan is the shape of the launch."""

from hashrig.algorithm import WORK_GROUP, Launch, Option, Plan, PlanRequest, Program
from hashrig_plugins.common import kernel_source
from hashrig_plugins.sha256d.midstate import prepare

PER_ITEM = Option("per_item", "nonces that each work item hashes", (1, 4, 16, 64))
VERSIONS = Option("versions", "header versions hashed together, where the pool allows it", (2, 4, 8, 16))
_VERSION_BYTES, _OTHER_ARGUMENT_BYTES = 64, 48
OPTIONS = (WORK_GROUP, PER_ITEM, VERSIONS)


def plan(request: PlanRequest) -> Plan:
    limits = request.limits
    group = request.work_group(512 if limits.gpu else 64)
    headers = request.option(VERSIONS, 16 if request.nvidia else 8) if request.version_rolling else 1
    per_item = request.option(PER_ITEM, 16 if limits.gpu and not request.nvidia and headers == 1 else 1)
    program = Program(kernel_source(__package__), {"HEADERS": headers, "PER_ITEM": per_item})
    # A buffer is 5% slower. An operator's kernel may have been written when the job was always an argument.
    too_large = headers * _VERSION_BYTES + _OTHER_ARGUMENT_BYTES > limits.argument_bytes
    in_a_buffer = too_large and not request.own_kernel
    return Plan(
        search=(Launch(program, "search", group, per_item=per_item),),
        batch_step=group * per_item * limits.compute_units,
        headers=headers,
        prepare=prepare,
        prefix_bits=32,
        job_memory="constant" if in_a_buffer else "argument",
        tuning={WORK_GROUP.name: group, PER_ITEM.name: per_item}
        | ({VERSIONS.name: headers} if headers > 1 else {}),
    )
