"""What a dialect tells the client."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from hashrig.errors import HashrigError
from hashrig.pools.protocol.job import Job, Outcome

Stage = Literal["dns", "connect", "tls", "dialect", "login", "job", "shares"]


class PoolError(HashrigError):
    """The pool cannot be used for now. `stage` is the step that failed."""

    def __init__(self, stage: Stage, reason: str) -> None:
        super().__init__(stage, reason)
        self.stage, self.reason = stage, reason

    def __str__(self) -> str:
        return self.reason


@dataclass(frozen=True)
class Alive:
    """The pool sent a well-formed message."""


@dataclass(frozen=True)
class Greeted:
    """The pool speaks this dialect, so detection can stop."""


@dataclass(frozen=True)
class LoggedIn:
    """The pool took the login. A job that came earlier is held back until now."""


@dataclass(frozen=True)
class NewJob:
    job: Job


@dataclass(frozen=True)
class Verdict:
    """The pool has answered the share for which `submit` returned this ticket."""

    ticket: int
    outcome: Outcome


@dataclass(frozen=True)
class Notice:
    """A line for the operator's log."""

    text: str
    warning: bool = True


@dataclass(frozen=True)
class Redirect:
    """The pool asks for a new connection. A host or port of None stays as it is."""

    host: str | None = None
    port: int | None = None
    wait: float = 0.0


@dataclass(frozen=True)
class Failed:
    """The connection has failed and must be closed."""

    stage: Stage
    reason: str


Event = Alive | Greeted | LoggedIn | NewJob | Verdict | Notice | Redirect | Failed
Emit = Callable[[Event], None]
