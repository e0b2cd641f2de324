"""A plugin with a sound algorithm, and copies of it that each have one planted fault."""

from dataclasses import replace

from hashrig.algorithm import Buffer, Launch, Plan, Program, hookimpl
from tests.devices.toy import toy

HASHRIG_API = 1

_SOURCE = """
typedef struct { ulong word; } Job;
KERNEL search(SEARCH_ARGS, __global ulong *scratch) {
    const uint i = get_global_id(0);
    if (i >= count) return;
    const ulong hash = scratch[i] = (job.word + first + i) * 0x9E3779B97F4A7C15UL;
    if (hash <= target) report(results, i, 0, hash);
}
"""
_BATCH = 4096
_RACY = "{ const Hit hit = {i, 0, hash}; results->hits[min(results->count++, HIT_CAPACITY - 1u)] = hit; }"


def _planted(name, right="", wrong="", scratch=8 * _BATCH, group=None, role="scratch", job=8):
    def plan(request):
        program = Program(_SOURCE.replace(right, wrong))
        return Plan(
            (Launch(program, "search", group or request.work_group(32), ("scratch",)),),
            (Buffer("scratch", scratch, role),),
            max_batch=_BATCH,
            prepare=lambda headers: headers[0][:8].ljust(job),
        )

    return replace(toy(), name=name, planner=plan)


@hookimpl
def hashrig_algorithms():
    return [
        _planted("sound"),
        _planted("swapped", "job.word", "as_ulong(as_uchar8(job.word).s76543210)"),
        _planted("missed", "i >= count", "i >= count || first + i == 0xffffffff"),
        _planted("strict", "hash <= target", "hash < target || i == 77 - first && hash == target"),
        _planted("racy", "report(results, i, 0, hash);", _RACY),
        _planted("short", scratch=8 * _BATCH - 8),
        _planted("wide", group=256),
        _planted("role", role="table"),
        _planted("large", "ulong word;", "ulong word, more[124];", job=1000),
    ]
