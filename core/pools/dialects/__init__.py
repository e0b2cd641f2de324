"""The dialects for Bitcoin-style work, registered as any plugin's are. Each is imported at its first use."""

from hashrig.algorithm import hookimpl, lazy
from hashrig.pools import Dialect

HASHRIG_API = 1

_FAMILIES = ("bitcoin",)


@hookimpl
def hashrig_dialects() -> list[Dialect]:
    stratum, getwork = lazy(f"{__name__}.stratum:Stratum"), lazy(f"{__name__}.getwork:Getwork")
    solo, sides = lazy("hashrig.pools.solo.source:SoloSource"), "hashrig.testing.pool.bitcoin"
    return [
        Dialect("stratum", "Stratum V1", _FAMILIES, stratum, None, 10, f"{sides}:Stratum"),
        Dialect("getwork", "legacy getwork over HTTP", _FAMILIES, None, getwork, 20, f"{sides}:Getwork"),
        Dialect("getblocktemplate", "solo mining on a node", _FAMILIES, source=solo, detect_order=None),
    ]
