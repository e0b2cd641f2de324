"""SHA-256 needs no memory, so the plan is Groestl's."""

from hashrig.algorithm import Plan, PlanRequest
from hashrig_plugins.common import kernel_source
from hashrig_plugins.common.groestl_plan import plan_groestl


def plan(request: PlanRequest) -> Plan:
    return plan_groestl(request, kernel_source(__package__))
