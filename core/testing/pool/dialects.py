"""Finds the pool sides of the installed dialects."""

from pkgutil import resolve_name

from hashrig.algorithm import Algorithm
from hashrig.algorithm.registry import installed_plugins
from hashrig.errors import HashrigError
from hashrig.pools import Dialect
from hashrig.testing.pool.session import PoolSession
from hashrig.text import printable, suggestion


def served_dialects(algorithm: Algorithm, wanted: Dialect | str | None) -> list[Dialect]:
    """The wanted dialect, or else those that can share one TCP port. Raises HashrigError if there is none."""
    family = algorithm.format.family
    if isinstance(wanted, Dialect):
        offered, wanted = [wanted], wanted.name
    else:
        offered = list(installed_plugins().collect("hashrig_dialects", Dialect).values())
    fitting = {d.name.lower(): d for d in offered if family in d.families and d.pool_side}
    if not fitting:
        raise HashrigError(
            f"the local pool cannot serve {algorithm.name}: no dialect for '{family}' work has a pool side"
        )
    if wanted is None:
        detected = [d for d in fitting.values() if d.detect_order is not None and not d.http]
        return sorted(detected, key=lambda d: d.detect_order or 0) or list(fitting.values())[:1]
    if wanted.lower() not in fitting:
        raise HashrigError(
            f"no dialect '{printable(wanted)}' serves {algorithm.name}; {suggestion(wanted, fitting)}"
        )
    return [fitting[wanted.lower()]]


def pool_side_of(dialect: Dialect) -> type[PoolSession]:
    try:
        found = resolve_name(dialect.pool_side) if isinstance(dialect.pool_side, str) else dialect.pool_side
    except Exception as error:
        raise HashrigError(
            f"the pool side of {dialect.name} failed to load: {printable(repr(error))}"
        ) from error
    if not isinstance(found, type) or not issubclass(found, PoolSession):
        raise HashrigError(f"the pool side of {dialect.name} is not a subclass of PoolSession, or its name")
    return found
