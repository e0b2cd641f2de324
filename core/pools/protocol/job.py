"""Jobs, shares and their outcomes. They are frozen data, so that they can be sent between processes."""

import re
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
    """The name that logs show. The client makes it printable."""
    template: Template = field(repr=False)
    target: int
    """A share is good when its hash is at most this."""
    clean: bool = True
    """Whether shares for earlier jobs are now worthless."""
    nonces: Nonces = Nonces(0, 2**32)  # noqa: RUF009
    epoch: int = 0
    height: int = 0
    """This is 0 where the pool does not say."""
    difficulty: float = 0.0
    """The target in the pool's own unit, for display."""
    reference: Hashable = field(default=None, repr=False)
    """Whatever the dialect needs to submit a share, such as the job id as it was sent. Keep it small."""
    pool: int = 0
    """The index of the pool that it came from. The client sets it."""
    origin: int = 0
    """Identifies that pool's client even when a reload changes its index. The client sets it."""
    serial: int = 0
    """Counts the jobs from that pool, across reconnections. The client sets it."""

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
        """This is equal for jobs that hash the same headers, whose search goes on instead of restarting."""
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


Cause = Literal[
    "none",
    "stale",
    "duplicate",
    "low_difficulty",
    "unauthorized",
    "bad_time",
    "overload",
    "unanswered",
    "other",
]

# Pools disagree on the error codes, so their words decide, and only here. The first match wins.
_POOL_WORDS: dict[Cause, str] = {
    "stale": r"stale|job not found|(invalid|unknown|old) job|expired|obsolete|too late",
    "duplicate": r"duplicate",
    "low_difficulty": r"low.?diff|above target|high.?hash",
    "unauthorized": r"unauthori[sz]ed|not (authori[sz]|subscrib)ed|banned",
    "bad_time": r"\bn?time\b",
}


@dataclass(frozen=True)
class Outcome:
    kind: Literal["accepted", "rejected", "dropped"]
    """A dropped share was never sent, or was sent and never answered."""
    reason: str = ""
    latency: float | None = None
    """Seconds until the pool answered. The client sets it."""
    stale: bool = False
    """Whether the share came too late for its job. Some pools accept such a share."""
    cause: Cause = "none"
    """Why the share was not accepted. If it is left out, it follows from `stale` and the pool's words."""

    def __post_init__(self) -> None:
        if self.kind != "accepted" and self.cause == "none":
            object.__setattr__(self, "cause", "stale" if self.stale else self._cause_in_reason())
        if self.cause == "stale":
            object.__setattr__(self, "stale", True)

    def _cause_in_reason(self) -> Cause:
        patterns = _POOL_WORDS if self.kind == "rejected" else {}
        return next(
            (cause for cause, words in patterns.items() if re.search(words, self.reason, re.I)), "other"
        )
