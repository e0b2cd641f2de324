"""The search for an RC5-32/12/9 key, given one block of plaintext and its ciphertext."""

from hashrig.algorithm import WORK_GROUP, Algorithm, Launch, Plan, PlanRequest, Program, WorkFormat, hookimpl
from hashrig_plugins.common import kernel_source

from .answers import KNOWN_ANSWERS
from .cipher import HEADER, check

HASHRIG_API = 1


def plan(request: PlanRequest) -> Plan:
    group = request.work_group(128)
    return Plan(
        search=(Launch(Program(kernel_source(__name__)), "search", group),),
        batch_step=group * request.limits.compute_units,
        prepare=lambda headers: headers[0] + bytes(3),
        tuning={WORK_GROUP.name: group},
    )


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="rc5-72",
            summary="RC5-32/12/9 key search with a known plaintext",
            planner=plan,
            checker=check,
            known_answers=KNOWN_ANSWERS,
            format=WorkFormat(family="rc5-72", header_bytes=HEADER.size, nonce_bits=64),
            options=(WORK_GROUP,),
        )
    ]
