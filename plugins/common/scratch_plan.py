"""Plans the memory of a kernel that is built on scratch.cl."""

from hashrig.algorithm import DoesNotFit, Option, PlanRequest

CONCURRENCY = Option("concurrency", "hashes in flight, each with its own scratchpad", (), between=(1, 2**31))
ACCESS = Option("access", "reach the scratchpad through local memory, or directly", ("staged", "direct"))

_HOPPER_LOCAL_BYTES = 227 << 10


def usable_local_memory(request: PlanRequest) -> int:
    """Hopper reports 48 KiB, yet gives a work-group all that it has. Other cards may refuse more."""
    hopper = request.nvidia and request.limits.compute_capability == (9, 0)
    return max(request.limits.local_memory, _HOPPER_LOCAL_BYTES if hopper else 0)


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
    if chosen * each > limits.memory:
        raise DoesNotFit(f"a concurrency of {chosen}", chosen * each, limits.memory).with_largest(
            "concurrency", most
        )
    raise DoesNotFit(
        f"one buffer for a concurrency of {chosen}", chosen * scratch_bytes, limits.max_buffer
    ).with_largest("concurrency", most)
