"""The planner and the checker of a simple header hash, whose kernel is built on header_search.cl."""

from collections.abc import Callable

from hashrig.algorithm import WORK_GROUP, Cache, Digest, Launch, Plan, PlanRequest, Program, Work


def plan_header_search(request: PlanRequest, source: str, **defines: int | str) -> Plan:
    """One work item for each nonce, and no memory. Its one option is `WORK_GROUP`."""
    group = request.work_group(256 if request.limits.gpu else 64)
    return Plan(
        search=(Launch(Program(source, defines), "search", group),),
        batch_step=group * request.limits.compute_units,
        tuning={WORK_GROUP.name: group},
    )


def header_checker(hash_header: Callable[[bytes], bytes]) -> Callable[[Work, int, Cache | None], Digest]:
    """From a function of the whole header, nonce included, to 32 bytes that are a little-endian number."""

    def check(work: Work, nonce: int, _cache: Cache | None) -> Digest:
        digest = hash_header(work.header + nonce.to_bytes(4, "little"))
        if len(digest) != 32:
            raise ValueError(f"the hash function gave {len(digest)} bytes, not 32")
        return Digest(int.from_bytes(digest, "little"))

    return check
