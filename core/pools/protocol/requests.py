"""Tracks a connection's open requests, and finds the one that a refusal with no usable id is for."""

from collections.abc import Callable
from dataclasses import dataclass

from hashrig.pools.protocol.reply import Reply

_UNAWAITED_KEPT = 16
_SHARE_CAUSES = ("stale", "duplicate", "low_difficulty", "bad_time")


@dataclass(frozen=True)
class Request:
    method: str
    then: Callable[[Reply], None] | None = None
    optional: bool = False

    @property
    def awaited(self) -> bool:
        """Whether the conversation cannot go on without the reply."""
        return self.then is not None and not self.optional


class OpenRequests:
    def __init__(self) -> None:
        self.last_id = 0
        self.shares: dict[int, None] = {}
        self.others: dict[int, Request] = {}
        self._last_answered = 0

    def add(self, request: Request | None) -> int:
        """Give the next id to a request, or with None to a share."""
        self.last_id += 1
        if request is None:
            self.shares[self.last_id] = None
        else:
            self.others[self.last_id] = request
            for ignored in [n for n, other in self.others.items() if not other.then][:-_UNAWAITED_KEPT]:
                del self.others[ignored]
        return self.last_id

    def is_open(self, identifier: object) -> bool:
        return type(identifier) is int and (identifier in self.shares or identifier in self.others)

    def close(self, identifier: int) -> Request | None:
        """The request that is now answered, or None for a share."""
        self._last_answered = max(self._last_answered, identifier)
        self.shares.pop(identifier, None)
        return self.others.pop(identifier, None)

    @property
    def unanswered(self) -> dict[int, Request]:
        """The requests that are not shares, without those that the pool has passed over for a later one."""
        return {n: other for n, other in self.others.items() if other.awaited or n > self._last_answered}

    def refused_by(self, reply: Reply) -> int | None:
        """The id that a refusal most likely belongs to. Pools answer in order, but skip what they lack."""
        others, share = self.unanswered, next(iter(self.shares), None)
        if reply.unknown_method and others:
            return next((n for n, other in others.items() if not other.awaited), min(others))
        required = [n for n, other in others.items() if not other.optional]
        if share and (not required or share < required[0] or reply.outcome().cause in _SHARE_CAUSES):
            return share
        return next(iter(required or others), None)
