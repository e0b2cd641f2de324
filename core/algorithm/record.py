"""The record that a plugin registers for each algorithm."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pkgutil import resolve_name
from typing import Any

from pydantic import BaseModel

from hashrig.algorithm.chain import Chain
from hashrig.algorithm.dataset import Cache, Dataset
from hashrig.algorithm.plan import PATH, Option, Plan, PlanRequest, Tuning
from hashrig.algorithm.vectors import VectorParser
from hashrig.algorithm.work import Digest, KnownAnswer, Work, WorkFormat
from hashrig.text import printable, suggestion


@dataclass(frozen=True)
class Settings:
    """An algorithm's own keys in the rig's YAML, under `algorithms: NAME:`."""

    model: type[BaseModel]
    apply: Callable[[Any], "Algorithm"]
    """Given a validated `model`, returns the algorithm as configured."""
    small: Mapping[str, str] = field(default_factory=dict)
    """Values that make the algorithm quick on a CPU, for the demo and tests. No real pool accepts them."""

    def are_small(self, values: Mapping[str, object]) -> bool:
        return any(str(values.get(key)) == value for key, value in self.small.items())


@dataclass(frozen=True)
class Cost:
    """The least work that one hash takes. `hashrig bench --ceilings` compares it with a card's limits."""

    logic_ops: int
    """32-bit shifts, rotations, byte permutes and three-input logic operations."""
    random_read_bytes: int = 0
    logic_ops_rolling: int | None = None
    """The count with version rolling, where that differs."""
    attainable: bool = False
    """Whether these counts are what limits a good kernel, so that a card far below them needs tuning."""


@dataclass(frozen=True)
class Algorithm:
    name: str
    summary: str
    planner: Callable[[PlanRequest], Plan]
    checker: Callable[[Work, int, Cache | None], Digest]
    """The hash on the host, sharing no code with the kernel. The cache is None without a dataset."""
    known_answers: tuple[KnownAnswer, ...]
    format: WorkFormat = field(default_factory=WorkFormat)
    options: tuple[Option, ...] = ()
    dataset: Dataset | None = None
    period_blocks: int = 0
    """If not 0, the kernel's source changes every this many blocks."""
    aliases: tuple[str, ...] = ()
    """What pools, feeds and other miners call it."""
    confused_with: tuple[str, ...] = ()
    settings: Settings | None = None
    cost: Cost | None = None
    shortened: tuple[str, str] | None = None
    """For a kernel that takes minutes in Oclgrind: text of its source, and what cuts its long loop short."""
    paths: tuple[str, ...] = ()
    """Kernel paths that only some cards can run, fastest first. Each falls back to the next."""
    solutions: Callable[[Work, int, Plan], Iterable[bytes]] | None = None
    """For a solver: every solution of a nonce under a plan with the small settings. Only the kit calls it."""
    parse_vectors: VectorParser | None = None
    """Turns the JSON of a file of vectors into known answers, where the file has a form of its own."""
    tickers: tuple[str, ...] = ()
    """The coins that use it. A ticker that only one algorithm has stands for that algorithm."""
    earlier_sources: tuple[str, ...] = ()
    """The `source` values in stored tuning of earlier kernels, where that tuning still applies."""
    chains: tuple[Chain, ...] = ()
    """With a dataset: how far each coin has come. The first stands in for a coin that is not among them."""

    def __post_init__(self) -> None:
        aliases: object = self.aliases
        if not isinstance(aliases, tuple | list) or not all(isinstance(alias, str) for alias in aliases):
            raise TypeError(f"aliases must be a tuple of names, not {aliases!r}")

    @property
    def all_options(self) -> tuple[Option, ...]:
        """Its own options, after `path`."""
        return replace(PATH, values=("fast", *self.paths, "portable")), *self.options

    def period(self, work: Work) -> int:
        return work.height // self.period_blocks if self.period_blocks else 0

    def parse_tuning(self, tuning: Tuning) -> dict[str, int | str]:
        """Check names and values against the declared options. Raises ValueError."""
        options = {option.name: option for option in self.all_options}
        for name in tuning:
            if name not in options:
                raise ValueError(
                    f"{self.name} has no option '{printable(name)}'; {suggestion(name, options)}"
                )
        return {name: options[name].parse(value) for name, value in tuning.items()}


def lazy(name: str) -> Callable[..., Any]:
    """The function "package.module:function", imported at its first call.

    Every process imports every plugin, but only those that check hashes should pay for numba.
    """
    load = cache(lambda: resolve_name(name))
    return lambda *arguments: load()(*arguments)
