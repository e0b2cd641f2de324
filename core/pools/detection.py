"""Decides which dialects to try at a pool, and in what order. It does no I/O.

Pools count requests that they do not know against the miner's address, and some ban it. So once a pool has
answered in one dialect, the others are tried only on evidence that it has changed.
"""

from collections.abc import Mapping

from hashrig.errors import HashrigError
from hashrig.pools import Context, Dialect, PoolError
from hashrig.text import printable, suggestion

_FIRST_SEARCH_AFTER = 2
_LATER_SEARCHES_AFTER = 20
"""These count the attempts in a row in which the known dialect got silence, a hang-up or a refusal."""


class NoAnswer(PoolError):
    """The pool hung up or stayed silent, which says little about its dialect."""


def detectable(context: Context, dialects: Mapping[str, Dialect]) -> list[Dialect]:
    fitting = [d for d in dialects.values() if _fits(context, d) and d.detect_order is not None]
    return sorted(fitting, key=lambda dialect: dialect.detect_order or 0)


def _fits(context: Context, dialect: Dialect) -> bool:
    return context.algorithm.format.family in dialect.families and dialect.http == context.pool.address.http


def _candidates(context: Context, dialects: Mapping[str, Dialect]) -> list[Dialect]:
    pool = context.pool
    if pool.dialect is None:
        found = detectable(context, dialects)
    elif pool.dialect in dialects:
        found = [dialects[pool.dialect]] if _fits(context, dialects[pool.dialect]) else []
    else:
        raise HashrigError(
            f"unknown dialect '{printable(pool.dialect)}'; {suggestion(pool.dialect, dialects)}"
        )
    if not found:
        subject = f"the dialect {pool.dialect} does not carry" if pool.dialect else "no dialect carries"
        algorithm = context.algorithm.name
        raise HashrigError(f"pool {pool.name}: {subject} {algorithm} over {pool.address.scheme}://")
    return found


class Detection:
    """Raises HashrigError if no dialect can carry the algorithm at the pool's address."""

    def __init__(self, context: Context, dialects: Mapping[str, Dialect]) -> None:
        self.candidates = _candidates(context, dialects)
        self.known: Dialect | None = None
        """The dialect that the pool last answered in."""
        self._failures = 0

    def assume(self, name: str | None) -> None:
        self.known = next((dialect for dialect in self.candidates if dialect.name == name), None)

    def answered(self, dialect: Dialect) -> None:
        self.known, self._failures = dialect, 0

    def order(self) -> list[Dialect]:
        if self.known and self.known.http:
            return [self.known]  # Its source may still hold work, so it is never replaced.
        return sorted(self.candidates, key=lambda dialect: dialect is not self.known)

    def relies_on(self, dialect: Dialect) -> bool:
        """Whether this attempt leaves the other dialects out unless the pool answers this one wrongly."""
        return dialect is self.known and self._failures % _LATER_SEARCHES_AFTER != _FIRST_SEARCH_AFTER

    def goes_on_after(self, dialect: Dialect, error: PoolError, greeted: bool) -> bool:
        """Whether to try the next dialect after this one failed before its first job."""
        wrong_answer = error.stage == "dialect" and not isinstance(error, NoAnswer)
        if wrong_answer and not (greeted and dialect.http):
            self.known = None if dialect is self.known else self.known
            return True
        # eth-proxy opens with its login, so a refusal may also come from a pool of another dialect.
        if greeted or not (error.stage == "dialect" or (error.stage == "login" and not dialect.http)):
            return False
        relied = self.relies_on(dialect)
        self._failures += dialect is self.known
        return not relied

    def failure(self, errors: Mapping[str, PoolError]) -> PoolError:
        """The error to report when every dialect has failed."""
        for name, error in errors.items():
            if error.stage == "login" and not any(isinstance(other, NoAnswer) for other in errors.values()):
                self.assume(name)
                self._failures = _FIRST_SEARCH_AFTER + 1
            if error.stage == "login" or len({other.reason for other in errors.values()}) == 1:
                return error
        details = "; ".join(f"{name}: {error}" for name, error in errors.items())
        return PoolError("dialect", f"the pool answers in no known dialect ({details})")
