"""A JSON-RPC reply, in any of the shapes that pools give to errors."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from hashrig.pools.events import PoolError
from hashrig.pools.job import Outcome

_STALE = re.compile(r"stale|job not found|(invalid|unknown|old) job|expired|obsolete|too late", re.IGNORECASE)
_UNKNOWN_METHOD = re.compile(r"method|not supported|unsupported|not implemented", re.IGNORECASE)
_JOB_NOT_FOUND = 21
_METHOD_NOT_FOUND = -32601


@dataclass(frozen=True)
class Reply:
    result: object = None
    error: str | None = None
    """The pool's own words, which may hold the password. None if it sent no error."""
    code: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Over HTTP: the reply's headers, by lower-case name."""

    @classmethod
    def of(cls, message: Mapping[str, object]) -> "Reply":
        result, error = message.get("result"), message.get("error") or message.get("reject-reason")
        if not error:
            return cls(result)
        parts = [error.get("code"), error.get("message")] if isinstance(error, dict) else error
        parts = parts[:2] if isinstance(parts, list) else [parts]
        code = next((part for part in parts if type(part) is int and abs(part) < 2**63), None)
        return cls(result, next((part for part in parts if isinstance(part, str)), ""), code)

    @property
    def approved(self) -> bool:
        """Whether the result says yes."""
        match self.result:
            case True | {"status": "OK"}:
                return True
        return False

    @property
    def reason(self) -> str:
        """Why the pool said no."""
        if self.code is None:
            return self.error or "no reason given"
        return f"{self.error} (code {self.code})" if self.error else f"error code {self.code}"

    @property
    def unknown_method(self) -> bool:
        return self.code == _METHOD_NOT_FOUND or bool(_UNKNOWN_METHOD.search(self.error or ""))

    def required(self, method: str) -> object:
        """The result of a call for work. Raises PoolError if there is an error instead."""
        if self.error is not None:
            raise PoolError("dialect" if self.unknown_method else "job", f"{method} failed: {self.reason}")
        return self.result

    def outcome(self) -> Outcome:
        """The verdict on a share. Pools disagree on the codes, so the text decides where there is one."""
        if self.approved:
            return Outcome("accepted")
        stale = bool(_STALE.search(self.error)) if self.error else self.code == _JOB_NOT_FOUND
        return Outcome("rejected", self.reason, stale=stale)
