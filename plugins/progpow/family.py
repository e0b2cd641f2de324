"""Makes a whole algorithm of a ProgPoW variant."""

from dataclasses import replace
from functools import partial
from typing import Any

from hashrig.algorithm import Algorithm, Cost, Dataset, WorkFormat, lazy
from hashrig_plugins.common.epochs import ethash_dataset, with_small_dataset
from hashrig_plugins.progpow import planner
from hashrig_plugins.progpow.variant import Variant

_KAWPOW_LOGIC_OPS, _KAWPOW_STEPS = 66_000, 33
"""The operations in a hash of an average period's program, and the merges in one of its rounds."""


def _dataset(variant: Variant, small: bool) -> Dataset:
    return replace(
        ethash_dataset(variant.epoch_blocks, parents=variant.parents, small=small, sizes=variant.sizes),
        fewest_items=268,  # The first 256 items are the table that every round reads.
        epoch_of_height=variant.epoch_of_height,
        usual_epoch=variant.usual_epoch,
    )


def progpow_algorithm(variant: Variant, **fields: Any) -> Algorithm:
    """`fields` are those of `Algorithm`: at least its name, summary and known answers."""
    steps = variant.table_reads + variant.calculations + 4
    usual: dict[str, Any] = {
        "planner": partial(planner.plan, variant),
        "checker": partial(lazy(f"{__package__}.checker:check"), variant),
        "format": WorkFormat("kawpow", header_bytes=32, nonce_bits=64),
        "options": planner.OPTIONS,
        "cost": Cost(
            logic_ops=_KAWPOW_LOGIC_OPS * steps // _KAWPOW_STEPS, random_read_bytes=16384, attainable=True
        ),
        "dataset": _dataset(variant, small=False),
        "period_blocks": variant.period_blocks,
        "shortened": ("LOOP_LENGTH(steps) steps", "LOOP_LENGTH(steps) 3"),
    }
    return with_small_dataset(Algorithm(**usual | fields), _dataset(variant, small=True))
