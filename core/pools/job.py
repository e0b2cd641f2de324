"""Jobs, shares and what became of them. Plain frozen data, so it crosses processes."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from hashrig.algorithm.work import Digest, Work


class Nonces(NamedTuple):
    """The nonces from `start` up to, but not including, `start + count`."""

    start: int
    count: int  # type: ignore[assignment]


class Template(Protocol):
    """Makes a job's headers. It must pickle, and two that make the same headers must compare equal."""

    @property
    def rolls(self) -> int: ...

    @property
    def versions(self) -> int: ...

    def header(self, roll: int, version: int) -> bytes: ...

    def __hash__(self) -> int: ...


@dataclass(frozen=True)
class FixedHeader:
    """The template of a job that has just one header."""

    data: bytes
    rolls = 1
    versions = 1

    def header(self, roll: int, version: int) -> bytes:
        return self.data


@dataclass(frozen=True)
class Job:
    id: str
    """For people. The client makes it safe to log."""
    template: Template = field(repr=False)
    target: int
    """A share is good when its hash is at most this."""
    clean: bool = True
    """Whether shares for earlier jobs are now worthless."""
    nonces: Nonces = Nonces(0, 2**32)  # noqa: RUF009
    epoch: int = 0
    height: int = 0
    """0 where the pool does not say."""
    difficulty: float = 0.0
    """The target in the pool's own unit, for display."""
    reference: Hashable = field(default=None, repr=False)
    """Whatever the dialect needs to submit a share, such as the job id as it was sent. Keep it small."""
    pool: int = 0
    """The index of the pool that it came from. Set by the client."""
    origin: int = 0
    """Names that pool's client, whose index may change when the config does. Set by the client."""
    serial: int = 0
    """Rises with each job from that pool, across reconnections. Set by the client."""

    @property
    def rolls(self) -> int:
        """How many distinct headers it makes for each version. Use the low ones first. May exceed 2**64."""
        return self.template.rolls

    @property
    def versions(self) -> int:
        """How many headers each roll has that differ only in their first four bytes."""
        return self.template.versions

    @property
    def identity(self) -> Hashable:
        """Equal when two jobs hash the same headers, so that a search must go on rather than start again."""
        return self.template, self.nonces, self.epoch, self.height

    def work(self, roll: int, version: int = 0) -> Work:
        """`roll` is below `rolls`, and `version` below `versions`."""
        return Work(self.template.header(roll, version), self.epoch, self.height)


@dataclass(frozen=True)
class Share:
    job: Job
    roll: int
    version: int
    nonce: int
    digest: Digest

    @property
    def work(self) -> Work:
        return self.job.work(self.roll, self.version)


@dataclass(frozen=True)
class Outcome:
    kind: Literal["accepted", "rejected", "dropped"]
    """Dropped: never sent, or sent and never answered."""
    reason: str = ""
    latency: float | None = None
    """Seconds until the pool answered. Set by the client."""
    stale: bool = False
    """Whether it came too late for its job."""
