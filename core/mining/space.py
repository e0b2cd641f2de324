"""Splits a job's search space so that nothing in it is ever handed out twice.

The space is one line of positions: every nonce of the first header, then of the next. Headers count through
the job's rolls first, and then through blocks of versions.
"""

import secrets
from collections import OrderedDict, deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

from hashrig.algorithm.plan import MAX_HEADERS
from hashrig.pools.protocol.job import Job

VERSION_BLOCK = MAX_HEADERS
"""Versions set aside for each position. A kernel that rolls versions hashes the first few of them."""
_JOBS_REMEMBERED = 16384


@dataclass(frozen=True)
class Space:
    key: Hashable
    """Equal for jobs that hash the same headers over the same nonces."""
    first_nonce: int
    nonces: int
    rolls: int
    versions: int

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls(job.identity, job.nonces.start, job.nonces.count, job.rolls, job.versions)

    @property
    def size(self) -> int:
        return self.nonces * self.rolls * max(1, self.versions // VERSION_BLOCK)


@dataclass(frozen=True)
class Span:
    start: int = 0
    count: int = 0


@dataclass(frozen=True)
class NonceRange:
    """Consecutive nonces of one header."""

    roll: int
    first_version: int
    first_nonce: int
    count: int


class SpanAllocator:
    """The supervisor's record of what it has handed out. It outlives workers, connections and reloads."""

    def __init__(self) -> None:
        self._next: OrderedDict[int, int] = OrderedDict()
        """The next free position, by the key's hash. A collision could skip work, never repeat it."""

    def take(self, space: Space, wanted: int, takers: int) -> Span:
        """Up to `wanted` fresh positions, leaving enough for the other `takers`. Empty when all are gone."""
        key = hash(space.key)
        start = self._next.pop(key) if key in self._next else _origin(space)
        left = max(0, space.size - start)
        count = min(wanted, -(-left // (2 * takers)))
        self._next[key] = start + count
        if len(self._next) > _JOBS_REMEMBERED:
            self._next.popitem(last=False)
        return Span(start, count)


def _origin(space: Space) -> int:
    """With wide nonces a pool may give every rig the same header, and rely on each to start elsewhere."""
    return secrets.randbelow(space.nonces // 2) if space.nonces > 2**32 else 0


class Cursor:
    """A worker's position in the spans that it was given."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.left = 0
        self._spans: deque[Span] = deque()

    def add(self, span: Span) -> None:
        if span.count:
            self._spans.append(span)
            self.left += span.count

    def take(self, wanted: int) -> NonceRange:
        """At most `wanted` nonces, and fewer at the end of a span or a header. Something must be `left`."""
        span, space = self._spans.popleft(), self.space
        header, offset = divmod(span.start, space.nonces)
        count = min(wanted, span.count, space.nonces - offset)
        if count < span.count:
            self._spans.appendleft(Span(span.start + count, span.count - count))
        self.left -= count
        block, roll = divmod(header, space.rolls)
        return NonceRange(roll, block * VERSION_BLOCK, space.first_nonce + offset, count)
