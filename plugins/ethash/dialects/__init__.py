"""The dialects of Ethash pools. Each one's code is imported at its first use."""

from hashrig.algorithm import lazy
from hashrig.pools import Dialect

_FAMILIES = ("ethash",)
_SIDES = f"{__name__}.pool_side"


def _stratum(name: str, summary: str, code: str, side: str, order: int) -> Dialect:
    conversation = lazy(f"{__name__}.{code}")
    return Dialect(name, summary, _FAMILIES, conversation, detect_order=order, pool_side=f"{_SIDES}:{side}")


DIALECTS = [
    _stratum("ethstratum2", "EthereumStratum/2.0.0", "ethstratum2:EthStratum2", "Stratum2", 20),
    _stratum("ethstratum1", "EthereumStratum/1.0.0", "ethstratum:EthStratum1", "Stratum1", 30),
    _stratum("ethstratum0", "plain Ethash stratum", "ethstratum:EthStratum0", "Stratum0", 40),
    Dialect(
        "ethproxy",
        "eth-proxy",
        _FAMILIES,
        conversation=lazy("hashrig_plugins.common.ethproxy:EthProxy"),
        # open-ethereum-pool bans an address for a few unknown methods, so its dialect goes first.
        detect_order=10,
        pool_side="hashrig_plugins.common.ethproxy_pool:EthProxySession",
    ),
    Dialect(
        "eth-getwork",
        "eth_getWork over HTTP",
        _FAMILIES,
        source=lazy(f"{__name__}.ethgetwork:EthGetwork"),
        detect_order=10,
        pool_side="hashrig_plugins.common.ethproxy_pool:EthGetworkSession",
    ),
]
