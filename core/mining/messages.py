"""What the supervisor and its child processes say to each other."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, Self

from hashrig.algorithm.choices import Choices
from hashrig.algorithm.evidence import Evidence, Hit
from hashrig.algorithm.plan import Tuning
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.registry import installed_plugins
from hashrig.algorithm.work import Work
from hashrig.mining.space import Span
from hashrig.pools.protocol.job import Job


@dataclass(frozen=True)
class AlgorithmSpec:
    """Names an algorithm and its settings to another process, since the record itself does not pickle."""

    name: str
    settings: str = "{}"

    @classmethod
    def of(cls, name: str, settings: Mapping[str, object] | None) -> Self:
        return cls(name, json.dumps(dict(settings or {}), sort_keys=True, default=str))

    def load(self) -> Algorithm:
        return _algorithm(self)


@lru_cache(maxsize=64)
def _algorithm(spec: AlgorithmSpec) -> Algorithm:
    return installed_plugins().algorithm(spec.name, json.loads(spec.settings))


@dataclass(frozen=True)
class KernelSpec:
    """What a worker has to load. When it changes, the worker loads again."""

    algorithm: AlgorithmSpec
    choices: Choices
    version_rolling: bool
    kernel_changed_at: float = 0.0


# To a worker. A `Span` on its own is more of the current job's space.


@dataclass(frozen=True)
class Open:
    device: str


@dataclass(frozen=True)
class Mine:
    """Mine this job from now on. If its space is that of the last job, the search carries on."""

    number: int
    job: Job
    span: Span
    kernel: KernelSpec
    batch_time: float
    timeout: float


@dataclass(frozen=True)
class Prepare:
    """Load this beside what is mining, for a `Mine` that will follow. None frees what was prepared."""

    number: int
    wanted: tuple[KernelSpec, Work] | None


@dataclass(frozen=True)
class Idle:
    """Finish the batches in flight, and start no more."""


@dataclass(frozen=True)
class Exit:
    """Finish the batches in flight, report them, and end."""


# From a worker.


@dataclass(frozen=True)
class Loading:
    stage: str
    done: float


@dataclass(frozen=True)
class Loaded:
    algorithm: str
    tuning: Tuning
    headers: int
    expected_rate: float | None
    hashes_per_nonce: int
    lowest_good_rate: float | None = None
    """Without tuning, a rate under this one is far below what the card's ceilings allow."""


@dataclass(frozen=True)
class LoadEnded:
    """Follows each `BeginLoad`, whether or not the load succeeded."""


@dataclass(frozen=True)
class Prepared:
    """A `Prepare` is done. It is sent after a failure too, and the `Mine` then loads alone."""

    number: int
    unfit: str = ""
    """If the kernel would not fit even then, this says why."""


@dataclass(frozen=True)
class BuiltAhead:
    """The next block's dataset is loaded and tested."""

    epoch: int


FailureKind = Literal["unfit", "unusable", "wrong", "broken"]
"""In order: the job does not fit, the algorithm cannot run as set up, results were wrong, anything else."""


@dataclass(frozen=True)
class Failed:
    """A worker's last message. `number` is that of the job that it was busy with."""

    number: int
    kind: FailureKind
    reason: str


@dataclass(frozen=True)
class Started:
    """The device has begun the job's first batch, at or just before `time`."""

    number: int
    time: float


@dataclass(frozen=True)
class NeedSpan:
    """The job's spans are running low."""

    number: int


@dataclass(frozen=True)
class Found:
    number: int
    roll: int
    first_version: int
    hits: list[Hit]


@dataclass
class Report:
    """The work done since the last report. It also shows that the worker is alive."""

    hashes: int = 0
    seconds: float = 0.0
    expected_hits: float = 0.0
    hits: int = 0
    oldest_job: int = 0
    """No later message will name an earlier job."""


# Questions. Each gets one Answer, in order.


@dataclass(frozen=True)
class BeginLoad:
    """Answered with None, once the card has the clocks that it should load with."""

    builds_dataset: bool


@dataclass(frozen=True)
class NeedCache:
    """Answered with None once the cache is on disk, or with its bytes if the disk would not take it."""

    algorithm: AlgorithmSpec
    epoch: int


@dataclass(frozen=True)
class CheckEvidence:
    """Answered with a list of faults."""

    algorithm: AlgorithmSpec
    evidence: Evidence


@dataclass(frozen=True)
class Hash:
    """Answered with a Digest."""

    algorithm: AlgorithmSpec
    work: Work
    nonce: int


@dataclass(frozen=True)
class CacheBytes:
    """A light cache for the checker, which has answered a question with NeedCache."""

    need: NeedCache
    data: bytes = field(repr=False)
