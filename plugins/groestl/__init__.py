"""Groestlcoin's proof of work, and Diamond's, which differs only in how the coinbase is hashed."""

from dataclasses import replace

from hashrig.algorithm import Algorithm, Cost, WorkFormat, hookimpl, lazy
from hashrig_plugins.common import known_answers
from hashrig_plugins.common.groestl_plan import OPTIONS
from hashrig_plugins.groestl import planner

HASHRIG_API = 1


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    groestl = Algorithm(
        name="groestl",
        summary="Groestl-512 twice (Groestlcoin)",
        planner=planner.plan,
        checker=lazy(f"{__name__}.checker:check"),
        known_answers=known_answers(__name__),
        format=WorkFormat(multiplier=256, coinbase_hash="sha256", pool_multipliers=(("miningcore", 4096),)),
        options=OPTIONS,
        cost=Cost(logic_ops=26_900, attainable=True),
        aliases=("groestlcoin", "grs"),
        confused_with=("myr-groestl", "diamond"),
    )
    diamond = replace(
        groestl,
        name="diamond",
        summary="Groestl-512 twice, with a double-SHA-256 coinbase (Diamond)",
        format=WorkFormat(multiplier=256),
        aliases=("dmd-gr", "diamondcoin", "diamond-groestl"),
        tickers=("DMD",),
        confused_with=("groestl", "myr-groestl"),
    )
    return [groestl, diamond]
