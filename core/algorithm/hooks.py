"""The pluggy hooks. They only register things, and never run while mining."""

from collections.abc import Iterable

import pluggy

from hashrig.algorithm.record import Algorithm

API_VERSION = 1
"""A plugin module states the version that it was written for as `HASHRIG_API = 1`."""

hookimpl = pluggy.HookimplMarker("hashrig")
_hookspec = pluggy.HookspecMarker("hashrig")


@_hookspec
def hashrig_algorithms() -> Iterable[Algorithm]:
    """The algorithms that this plugin adds."""
    return ()


@_hookspec
def hashrig_feeds() -> Iterable[object]:
    """The price feeds (`hashrig.profit.Feed`) that this plugin adds."""
    return ()


@_hookspec
def hashrig_dialects() -> Iterable[object]:
    """The pool dialects (`hashrig.pools.Dialect`) that this plugin adds."""
    return ()
