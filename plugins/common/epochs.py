"""The seeds and sizes of Ethash's epochs, and a `Dataset` made of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from math import isqrt
from typing import Literal

from pydantic import BaseModel, Field

from hashrig.algorithm import Algorithm, Dataset, Epoch, Settings, lazy

MAX_SEED_INDEX = 4096
"""Seed searches stop here. Ethash's DAG would by then be 33 GiB."""


class DatasetSettings(BaseModel, frozen=True, extra="forbid"):
    dataset: Literal["full", "small"] = Field(
        "full",
        description="'small' is a few MiB at most, for trials on a CPU. No real pool accepts its shares.",
    )


@cache
def _seeds() -> list[bytes]:
    from Crypto.Hash import keccak

    seeds = [bytes(32)]
    for _ in range(MAX_SEED_INDEX):
        seeds.append(keccak.new(data=seeds[-1], digest_bits=256).digest())
    return seeds


@cache
def _prime_units(limit: int, unit: int) -> int:
    """The largest size below `limit` that is a prime number of units."""
    count = limit // unit - 2 | 1
    while any(count % divisor == 0 for divisor in range(3, isqrt(count) + 1, 2)):
        count -= 2
    return count * unit


@dataclass(frozen=True)
class Sizes:
    """The bounds of an epoch's sizes, in bytes. The defaults are Ethash's."""

    first_dataset: int = 2**30
    dataset_growth: int = 2**23
    cache_growth: int = 2**17
    page: int = 128
    """A dataset is a prime number of these."""
    steps: Callable[[int], int] = int
    """How many times the sizes have grown by an epoch."""


@dataclass(frozen=True)
class _Epochs:
    seeds_per_epoch: int
    shrink: int
    sizes: Sizes

    def epoch(self, number: int) -> Epoch:
        last = MAX_SEED_INDEX // self.seeds_per_epoch
        if not 0 <= number <= last:
            raise ValueError(f"epoch {number} is outside 0 to {last}")
        sizes, steps = self.sizes, self.sizes.steps(number)
        cache_bytes = _prime_units((2**24 + sizes.cache_growth * steps) // self.shrink, 64)
        dataset_bytes = _prime_units(
            (sizes.first_dataset + sizes.dataset_growth * steps) // self.shrink, sizes.page
        )
        return Epoch(number, _seeds()[number * self.seeds_per_epoch], cache_bytes, dataset_bytes)

    def epoch_of_seed(self, seed: bytes) -> int:
        if seed not in _seeds():
            raise ValueError(f"the seed {seed.hex()[:64]} is not among the first {MAX_SEED_INDEX}")
        return _seeds().index(seed) // self.seeds_per_epoch


def ethash_dataset(
    epoch_blocks: int,
    seeds_per_epoch: int = 1,
    parents: int = 256,
    small: bool = False,
    sizes: Sizes | None = None,
) -> Dataset:
    epochs = _Epochs(seeds_per_epoch, 1024 if small else 1, sizes or Sizes())
    item: Callable[..., bytes] = lazy(f"{__package__}.light:dataset_item")
    return Dataset(
        name="ethash",
        epoch_blocks=epoch_blocks,
        epoch=epochs.epoch,
        epoch_of_seed=epochs.epoch_of_seed,
        build_cache=lazy(f"{__package__}.light:build_cache"),
        item=lambda light, index: item(light, index, parents),
    )


def with_small_dataset(algorithm: Algorithm, small: Dataset) -> Algorithm:
    """`algorithm` with the setting `dataset: small`. No real block is an answer to that dataset."""

    def apply(settings: DatasetSettings) -> Algorithm:
        return replace(full, dataset=small, known_answers=()) if settings.dataset == "small" else full

    full = replace(algorithm, settings=Settings(DatasetSettings, apply, {"dataset": "small"}))
    return full
