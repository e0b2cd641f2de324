"""The built-in dialects, registered as any plugin's are. Each one's code is imported at its first use."""

from hashrig.algorithm import hookimpl, lazy
from hashrig.pools.dialect import Dialect

HASHRIG_API = 1

_BITCOIN, _ETHASH = ("bitcoin",), ("ethash",)


@hookimpl
def hashrig_dialects() -> list[Dialect]:
    def lines(name: str, summary: str, families: tuple[str, ...], code: str, order: int) -> Dialect:
        return Dialect(name, summary, families, conversation=lazy(f"{__name__}.{code}"), detect_order=order)

    def http(name: str, summary: str, families: tuple[str, ...], code: str, order: int | None) -> Dialect:
        return Dialect(name, summary, families, source=lazy(f"hashrig.pools.{code}"), detect_order=order)

    return [
        lines("stratum", "Stratum V1", _BITCOIN, "stratum:Stratum", 10),
        lines("ethstratum2", "EthereumStratum/2.0.0", _ETHASH, "ethstratum2:EthStratum2", 10),
        lines("ethstratum1", "EthereumStratum/1.0.0", _ETHASH, "ethstratum:EthStratum1", 20),
        lines("ethproxy", "eth-proxy", _ETHASH, "ethproxy:EthProxy", 30),
        lines("ethstratum0", "plain Ethash stratum", _ETHASH, "ethstratum:EthStratum0", 40),
        lines("kawpow-stratum", "KawPow's Stratum", ("kawpow",), "kawpow:KawpowStratum", 10),
        http("eth-getwork", "eth_getWork over HTTP", _ETHASH, "dialects.ethgetwork:EthGetwork", 10),
        http("getwork", "legacy getwork over HTTP", _BITCOIN, "dialects.getwork:Getwork", 20),
        http("getblocktemplate", "solo mining on a node", _BITCOIN, "solo.source:SoloSource", None),
    ]
