"""A JSON-RPC reply, in any of the shapes that pools give to errors."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from hashrig.pools.protocol.events import PoolError
from hashrig.pools.protocol.job import Outcome

_UNKNOWN_METHOD = re.compile(r"method|not supported|unsupported|not implemented", re.IGNORECASE)
_WORD_KEYS = ("message", "msg", "reason", "error", "errmsg", "description", "data", "status")
_JOB_NOT_FOUND = 21
_METHOD_NOT_FOUND = -32601


@dataclass(frozen=True)
class Reply:
    result: object = None
    error: str | None = None
    """The pool's own words, which may hold the password. None if it sent no error."""
    code: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The HTTP headers of the reply, by lower-case name."""

    @classmethod
    def of(cls, message: Mapping[str, object]) -> "Reply":
        result, error = message.get("result"), message.get("error") or message.get("reject-reason")
        if not error and result is False:
            error = next((message[key] for key in _WORD_KEYS if message.get(key)), None)
        if not error:
            return cls(result)
        parts = (
            [error.get("code")] if isinstance(error, dict) else error if isinstance(error, list) else [error]
        )
        code = next((part for part in parts[:2] if type(part) is int and abs(part) < 2**63), None)
        return cls(result, _words_in(error), code)

    @property
    def approved(self) -> bool:
        """Whether the result says yes."""
        match self.result:
            case True | [True, *_] | {"status": "OK"}:
                return True
        return False

    @property
    def refuses(self) -> bool:
        """Whether it says no, whatever was asked."""
        return not self.approved and (self.error is not None or self.result is False)

    @property
    def reason(self) -> str:
        """Why the pool said no."""
        if self.error is None:
            return (self.result != "false" and _words_in(self.result)) or "no reason given"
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
        """The reply read as the answer to a share."""
        if self.approved:
            return Outcome("accepted")
        return Outcome("rejected", self.reason, stale=not self.error and self.code == _JOB_NOT_FOUND)


def _words_in(value: object, depth: int = 3) -> str:
    """The first text in an error of any shape. In an object, the usual keys come first."""
    if isinstance(value, dict):
        value = [*map(value.get, _WORD_KEYS), *value.values()]
    if isinstance(value, list) and depth:
        found = (_words_in(part, depth - 1) for part in value)
        return next((words for words in found if words and not words.isdecimal()), "")
    return value if isinstance(value, str) else ""
