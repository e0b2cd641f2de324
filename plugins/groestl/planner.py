"""Groestl needs only local memory, for its table."""

from hashrig.algorithm import Plan, PlanRequest
from hashrig_plugins.common import kernel_source
from hashrig_plugins.common.groestl_plan import plan_groestl


def plan(request: PlanRequest) -> Plan:
    # Hopper has local memory for six tables, and small groups leave each work item more registers.
    hopper = request.nvidia and request.limits.compute_capability == (9, 0)
    return plan_groestl(request, kernel_source(__package__), 64 if hopper else 512)
