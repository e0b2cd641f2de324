"""Myriad-Groestl, one of the proofs of work of Myriad and Verge."""

from hashrig.algorithm import Algorithm, Cost, WorkFormat, hookimpl, lazy
from hashrig_plugins.common import known_answers
from hashrig_plugins.common.groestl_plan import OPTIONS
from hashrig_plugins.myr_groestl import planner

HASHRIG_API = 1


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="myr-groestl",
            summary="Groestl-512, then SHA-256 (Myriad, Verge)",
            planner=planner.plan,
            checker=lazy(f"{__name__}.checker:check"),
            known_answers=known_answers(__name__),
            # These are for Verge, for DigiByte, and for Auroracoin and Smileycoin.
            format=WorkFormat(pool_multipliers=tuple(("miningcore", value) for value in (1, 256, 4096))),
            options=OPTIONS,
            # Half of groestl's, one SHA-256 block, and one more whose schedule is constant.
            cost=Cost(logic_ops=13_600, attainable=True),
            aliases=("myr-gr", "myriadcoin-groestl", "myriad-groestl", "myr-gro", "mgroestl"),
            confused_with=("groestl", "diamond"),
        )
    ]
