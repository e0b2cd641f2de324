"""Plans the memory of a kernel that is built on scratch.cl."""

from hashrig.algorithm import DoesNotFit, Option, PlanRequest

CONCURRENCY = Option("concurrency", "hashes in flight, each with its own scratchpad", (), between=(1, 2**31))
ACCESS = Option("access", "reach the scratchpad through local memory, or directly", ("staged", "direct"))

_NVIDIA_LOCAL_KIB = {(7, 0): 96, (7, 5): 64, (8, 0): 163, (8, 6): 99, (8, 9): 99, (9, 0): 227}


def usable_local_memory(request: PlanRequest) -> int:
    """NVIDIA reports 48 KiB, yet gives a work-group all that its architecture allows."""
    known = _NVIDIA_LOCAL_KIB.get(request.limits.compute_capability, 0) if request.nvidia else 0
    return max(request.limits.local_memory, known * 1024)


def concurrency(
    request: PlanRequest, scratch_bytes: int, other_bytes: int, group: int, wave: int, waves: int
) -> int:
    """Hashes in flight: whole work-groups, and whole waves of them where there is room for one."""
    limits = request.limits
    each = scratch_bytes + other_bytes
    most = min(limits.memory // each, limits.max_buffer // scratch_bytes) // group * group
    usual = min(most, wave * waves)
    asked = request.option(CONCURRENCY, usual // wave * wave or usual)
    chosen = max(group, asked // group * group)
    if chosen <= most:
        return chosen
    advice = f"the largest concurrency that works is {most}" if most else ""
    if chosen * each > limits.memory:
        raise DoesNotFit(f"a concurrency of {chosen}", chosen * each, limits.memory, advice)
    raise DoesNotFit(
        f"one buffer for a concurrency of {chosen}", chosen * scratch_bytes, limits.max_buffer, advice
    )
