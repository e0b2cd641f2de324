"""KawPow: ProgPoW 0.9.4 with Ravencoin's parameters."""

from dataclasses import replace

from hashrig.algorithm import Algorithm, Cost, Dataset, WorkFormat, hookimpl, lazy
from hashrig_plugins.common import known_answers
from hashrig_plugins.common.epochs import ethash_dataset, with_small_dataset
from hashrig_plugins.kawpow import planner

HASHRIG_API = 1


def _dataset(small: bool) -> Dataset:
    """Its first 256 items are the table that every round reads."""
    return replace(ethash_dataset(7500, parents=planner.PARENTS, small=small), fewest_items=268)


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    kawpow = Algorithm(
        name="kawpow",
        summary="KawPow (Ravencoin and its kin)",
        planner=planner.plan,
        checker=lazy(f"{__name__}.checker:check"),
        known_answers=known_answers(__name__),
        format=WorkFormat(family="kawpow", header_bytes=32, nonce_bits=64),
        options=planner.OPTIONS,
        # The operations are those of an average period's program.
        cost=Cost(logic_ops=66_000, random_read_bytes=16384),
        dataset=_dataset(small=False),
        period_blocks=3,
        confused_with=("firopow", "meowpow", "evrprogpow"),
        shortened=("LOOP_LENGTH(steps) steps", "LOOP_LENGTH(steps) 3"),
    )
    return [with_small_dataset(kawpow, _dataset(small=True))]
