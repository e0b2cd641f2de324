"""A plugin that compiles at once, with an option that makes its one kernel slow, quick or faulty."""

import hashlib
import struct
from dataclasses import replace

from hashrig.algorithm import (
    Algorithm,
    Buffer,
    Cost,
    Digest,
    KnownAnswer,
    Launch,
    Option,
    Plan,
    Program,
    Work,
    WorkFormat,
    hookimpl,
)

HASHRIG_API = 1
MODES = ("slow", "crash", "wrong", "lazy", "forge", "quick", "hang")
MODE = Option("mode", "how the kernel behaves", (*MODES[:-1], "alias", "huge"))
PLAIN_MODE = replace(MODE, values=("quick",))

SOURCE = """
typedef struct { ulong seeds[2]; ulong mode; } Job;
enum { SLOW, CRASH, WRONG, LAZY, FORGE, QUICK, HANG };

KERNEL search(SEARCH_ARGS) {
    const uint i = get_global_id(0);
    /* LAZY and FORGE are right in batches as small as the self-test's. */
    if (i >= count || (job.mode == LAZY && count > 512 && i % 2)) return;
    if (job.mode == CRASH) atomic_inc((global uint *)job.mode);
    for (uint n = 0; job.mode == HANG || (job.mode == SLOW && n < 5000); n++) atomic_inc(&results->unused[0]);
    for (uint header = 0; header < HEADERS; header++) {
        ulong x = job.seeds[header] + first + i + (job.mode == WRONG || (job.mode == FORGE && count > 512));
        for (int round = 0; round < 4; round++) x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9UL + 1;
        x &= 0xffffff0000000000UL;
        if (x <= target) report(results, i, header, x);
    }
}
"""


def _seed(header):
    return int.from_bytes(hashlib.sha256(header).digest()[:7])


def check(work, nonce, cache=None):
    x = _seed(work.header) + nonce
    for _ in range(4):
        x = ((x ^ x >> 29) * 0xBF58476D1CE4E5B9 + 1) % 2**64
    return Digest(x << 192)


def _planner(default):
    def plan(request):
        mode, headers = request.option(MODE, default), 2 if request.version_rolling else 1
        number = MODES.index(mode if mode in MODES else default)
        return Plan(
            (Launch(Program(SOURCE, {"HEADERS": headers}), "search", 16),),
            (Buffer("huge", 2**60),) if mode == "huge" else (),
            max_batch=1 << 16,
            batch_step=1024,
            headers=headers,
            prepare=lambda given: struct.pack("<3Q", _seed(given[0]), _seed(given[-1]), number),
            prefix_bits=24,
            tuning={MODE.name: mode},
        )

    return plan


def _algorithm(name, default, option, **more):
    known = KnownAnswer("zeros", Work(bytes(76)), 7, check(Work(bytes(76)), 7))
    return Algorithm(name, "a toy", _planner(default), check, (known,), options=(option,), **more)


DIAL = _algorithm("dial", "slow", MODE, cost=Cost(logic_ops=10))
ROLLING = _algorithm("rolling", "quick", PLAIN_MODE, format=WorkFormat(version_rolling=True))
HANGING = _algorithm("hanging", "hang", PLAIN_MODE)
HOPELESS = _algorithm("hopeless", "wrong", replace(MODE, values=("wrong",)))


@hookimpl
def hashrig_algorithms():
    return DIAL, ROLLING, HANGING, HOPELESS
