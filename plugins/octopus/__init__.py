"""Octopus, Conflux's proof of work, and the Stratum of its pools."""

from dataclasses import replace
from datetime import date

from hashrig.algorithm import Algorithm, Chain, Cost, Dataset, WorkFormat, hookimpl, lazy
from hashrig.pools import Dialect
from hashrig_plugins.common import known_answers
from hashrig_plugins.common.epochs import Sizes, ethash_dataset, with_small_dataset
from hashrig_plugins.octopus import planner

HASHRIG_API = 1

_SIZES = Sizes(first_dataset=2**32, dataset_growth=2**24, cache_growth=2**16, page=planner.PAGE_BYTES)


def _dataset(small: bool) -> Dataset:
    return replace(ethash_dataset(2**19, small=small, sizes=_SIZES), usual_epoch=313)


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    octopus = Algorithm(
        name="octopus",
        summary="Octopus (Conflux)",
        planner=planner.plan,
        checker=lazy(f"{__name__}.checker:check"),
        known_answers=known_answers(__name__),
        format=WorkFormat("octopus", header_bytes=32, nonce_bits=64, difficulty_1=2**256 - 1),
        options=planner.OPTIONS,
        dataset=_dataset(small=False),
        cost=Cost(logic_ops=11_000, random_read_bytes=8192),
        aliases=("conflux",),
        tickers=("CFX",),
        chains=(Chain("CFX", 161_619_968, date(2026, 11, 19), 1.187),),
    )
    return [with_small_dataset(octopus, _dataset(small=True))]


@hookimpl
def hashrig_dialects() -> list[Dialect]:
    conversation, pool_side = (
        lazy(f"{__name__}.dialect:ConfluxStratum"),
        f"{__name__}.pool_side:ConfluxSession",
    )
    return [Dialect("conflux-stratum", "Conflux's Stratum", ("octopus",), conversation, pool_side=pool_side)]
