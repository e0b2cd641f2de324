"""What the supervisor and its child processes say to each other."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Literal, Self

from hashrig.algorithm.choices import Choices
from hashrig.algorithm.evidence import Evidence, Hit
from hashrig.algorithm.plan import Tuning
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.registry import Registry
from hashrig.algorithm.work import Work
from hashrig.mining.space import Span
from hashrig.pools.job import Job

installed_plugins = cache(Registry)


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
class Loadout:
    """What a worker has to load. When it changes, the worker loads again."""

    algorithm: AlgorithmSpec
    choices: Choices
    version_rolling: bool
    kernel_changed_at: float = 0.0


# To a worker.


@dataclass(frozen=True)
class Open:
    device: str


@dataclass(frozen=True)
class Mine:
    """Mine this job from now on. If its space is that of the last job, the search carries on."""

    number: int
    job: Job
    span: Span
    loadout: Loadout
    batch_time: float
    timeout: float


@dataclass(frozen=True)
class Prepare:
    """Load this beside what is mining, for a `Mine` that will follow. None gives up the last one."""

    number: int
    wanted: tuple[Loadout, Work] | None


@dataclass(frozen=True)
class More:
    """More of the current job's space."""

    span: Span


@dataclass(frozen=True)
class Rest:
    """Finish the batches in flight and start no more; with `exit`, then end."""

    exit: bool = False


@dataclass(frozen=True)
class Answer:
    """The reply to a question, in either direction."""

    value: object = field(repr=False)
    error: str = ""


# From a worker.


@dataclass(frozen=True)
class Loading:
    stage: str
    done: float


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Loaded:
    algorithm: str
    tuning: Tuning
    headers: int
    expected_rate: float | None


@dataclass(frozen=True)
class Prepared:
    """Sent after a failure too: the `Mine` then tries again with the device to itself."""

    number: int
    unfit: str = ""
    """Why it would not fit even then."""


FailureKind = Literal["unfit", "unusable", "wrong", "broken"]
"""The job does not fit; the algorithm cannot run as set up; results were wrong; trying again may help."""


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
class Hungry:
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
    """The work since the last report, and the sign of life."""

    hashes: int = 0
    seconds: float = 0.0
    expected_hits: float = 0.0
    hits: int = 0
    oldest_job: int = 0
    """No later message will name an earlier job."""


# Questions. Each gets one Answer, in order.


@dataclass(frozen=True)
class NeedCache:
    """Answered with the cache's bytes."""

    algorithm: AlgorithmSpec
    epoch: int


@dataclass(frozen=True)
class Judge:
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
class Alive:
    pass


@dataclass(frozen=True)
class CacheBytes:
    """For the checker, which answers a question with NeedCache rather than wait."""

    need: NeedCache
    data: bytes = field(repr=False)


# To and from a cache builder.


@dataclass(frozen=True)
class BuildCache:
    need: NeedCache
    deliver: bool
    """Whether to send the bytes back even if the disk took them."""


@dataclass(frozen=True)
class CacheBuilt:
    data: bytes | None = field(repr=False)
    stored: bool
