"""Plugins for the optional parts of the contract: a solver that runs in slices, and an inexact kernel.

The solver's path `broken` does not build, and `wrong` builds and gives wrong hashes.
"""

import hashlib
import os
import struct
from dataclasses import replace
from functools import partial

from hashrig.algorithm import (
    INVALID,
    Algorithm,
    Buffer,
    Digest,
    KnownAnswer,
    Launch,
    Plan,
    Program,
    Work,
    WorkFormat,
    hookimpl,
)
from hashrig.pools import Dialect, FixedHeader, Job, LoginConversation, Nonces
from hashrig.testing.pool import LoginSession

HASHRIG_API = 1
TICKETS, WEIGHT, FALSE_RATE = 300, 16, 1 / 64
_SEEDS = 160
"""Too many for a kernel's arguments."""
_MASK = 2**64 - 1

_COMMON = """
INLINE ulong mixed(ulong x) {
    for (int round = 0; round < 4; round++) x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9UL + 1;
    return x;
}
"""
SOLVER = """
typedef struct { ulong seeds[SEEDS]; } Job;
#if BROKEN
#error this path does not build
#endif

KERNEL keys(SETUP_ARGS, global ulong *keys) {
    for (uint i = get_global_id(0); i < TICKETS; i += get_global_size(0)) keys[i] = job->seeds[i % SEEDS] + i;
}

KERNEL step_once(SEARCH_ARGS, global const ulong *keys, global ulong *state, const uint step) {
    uint i = get_global_id(0);
    if (i >= count * TICKETS) return;
    ulong x = step ? state[i] : keys[i % TICKETS] ^ mixed(first + i / TICKETS);
    for (volatile uint wait = 0; wait < DELAY; wait++) {}
    state[i] = mixed(x) ^ WRONG;
}

KERNEL finish(SEARCH_ARGS, global const ulong *state) {
    uint i = get_global_id(0);
    if (i < count * TICKETS && state[i] <= target)
        *report_solution(results, i / TICKETS, state[i]) = i % TICKETS;
}
"""
INEXACT = """
typedef struct { ulong seed; } Job;

KERNEL search(SEARCH_ARGS) {
    uint i = get_global_id(0);
    ulong x = mixed(job.seed + first + i);
    if (first + i != 7 && mixed(x) >> 32 < 0xffffffffUL / ONE_IN) x = mixed(~x);
    if (i < count && x <= target) report(results, i, 0, x);
}
"""


def _mixed(x):
    for _ in range(4):
        x = (x ^ x >> 29) * 0xBF58476D1CE4E5B9 + 1 & _MASK
    return x


def _seeds(header):
    return hashlib.shake_128(header).digest(8 * _SEEDS)


def _steps():
    return int(os.environ.get("TOY_STEPS", 3))


def verify(work, nonce, cache):
    ticket = int.from_bytes(work.solution, "little")
    if len(work.solution) != 4 or ticket >= TICKETS:
        return INVALID
    x = (struct.unpack_from("<Q", _seeds(work.header), ticket % _SEEDS * 8)[0] + ticket & _MASK) ^ _mixed(
        nonce
    )
    for _ in range(_steps()):
        x = _mixed(x)
    return Digest(x << 192, work.solution, WEIGHT)


def _plan_solver(request):
    path = request.path(*os.environ.get("TOY_PATHS", "").split())
    defines = {"SEEDS": _SEEDS, "TICKETS": TICKETS, "DELAY": os.environ.get("TOY_DELAY", 0)}
    program = Program(
        _COMMON + SOLVER, defines | {"BROKEN": int(path == "broken"), "WRONG": int(path == "wrong")}
    )
    steps = [
        Launch(program, "step_once", 16, ("keys", "state"), lanes=TICKETS, numbers=(step,), ends_slice=True)
        for step in range(_steps())
    ]
    return Plan(
        (*steps, Launch(program, "finish", 16, ("state",), lanes=TICKETS)),
        (Buffer("keys", 8 * TICKETS), Buffer("state", 8 * TICKETS * 4)),
        max_batch=4,
        prepare=lambda headers: _seeds(headers[0]),
        tuning={"path": path},
        job_memory="global",
        per_job=(Launch(program, "keys", 16, ("keys",), groups=2),),
        hashes_per_nonce=TICKETS * WEIGHT,
        solution_bytes=4,
        weight=WEIGHT,
    )


def _hash(work, nonce, cache):
    return Digest(_mixed(int.from_bytes(_seeds(work.header)[:8], "little") + nonce & _MASK) << 192)


def _plan_inexact(one_in, request):
    return Plan(
        (Launch(Program(_COMMON + INEXACT, {"ONE_IN": one_in}), "search", 16),),
        batch_step=256,
        prepare=lambda headers: _seeds(headers[0])[:8],
        false_rate=FALSE_RATE,
    )


_SOLVED = Work(bytes(32), solution=struct.pack("<I", 5))
TOY_SOLVER = Algorithm(
    "toysolver",
    "reports solutions",
    _plan_solver,
    verify,
    (
        KnownAnswer("ticket 5", _SOLVED, 7, verify(_SOLVED, 7, None)),
        KnownAnswer("forged", replace(_SOLVED, solution=b"\xff" * 4), 7, INVALID, host_only=True),
    ),
    WorkFormat("toysolver", header_bytes=32, nonce_bits=64),
    paths=("broken", "wrong", "sound"),
    solutions=lambda work, nonce, plan: (struct.pack("<I", ticket) for ticket in range(TICKETS)),
    tickers=("TICK",),
)
TOY_INEXACT = Algorithm(
    "toyinexact",
    "gets some hashes wrong, as declared",
    partial(_plan_inexact, 64),
    _hash,
    (KnownAnswer("zeros", Work(bytes(76)), 7, _hash(Work(bytes(76)), 7, None)),),
    WorkFormat(difficulty_1=2**230),
    tickers=("TICK", "INEX"),
)
TOY_WORSE = replace(TOY_INEXACT, name="toyworse", planner=partial(_plan_inexact, 2), tickers=())


class Conversation(LoginConversation):
    def read_job(self, members):
        header = FixedHeader(bytes.fromhex(members["blob"]))
        name = members["job_id"]
        return Job(name, header, int(members["target"], 16), nonces=Nonces(0, 2**64), reference=name)

    def share_members(self, share):
        return {"nonce": f"{share.nonce:x}", "proof": share.digest.extra.hex()}


class Session(LoginSession):
    def job_members(self, job):
        return {"blob": job.content.hex(), "target": f"{job.target:064x}"}

    async def read_share(self, job, params):
        await self.check_share(
            job, job.content, int(params["nonce"], 16), proof=bytes.fromhex(params["proof"])
        )

    def verify_proof(self, work, nonce, proof):
        return verify(replace(work, solution=proof), nonce, None)


DIALECT = Dialect("toysolver", "", ("toysolver",), Conversation, pool_side=Session)


@hookimpl
def hashrig_dialects():
    return [DIALECT]


@hookimpl
def hashrig_algorithms():
    return TOY_SOLVER, TOY_INEXACT, TOY_WORSE
