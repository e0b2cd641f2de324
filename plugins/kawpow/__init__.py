"""KawPow: ProgPoW 0.9.4 with Ravencoin's parameters."""

from hashrig.algorithm import Algorithm, Cost, WorkFormat, hookimpl, lazy
from hashrig_plugins.common import known_answers
from hashrig_plugins.common.epochs import ethash_dataset, with_small_dataset
from hashrig_plugins.kawpow import planner

HASHRIG_API = 1

_EPOCH_BLOCKS = 7500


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
        cost=Cost(logic_ops=69_000, random_read_bytes=16384),
        dataset=ethash_dataset(_EPOCH_BLOCKS, parents=planner.PARENTS),
        period_blocks=3,
        confused_with=("firopow", "meowpow", "evrprogpow"),
    )
    return [with_small_dataset(kawpow, ethash_dataset(_EPOCH_BLOCKS, parents=planner.PARENTS, small=True))]
