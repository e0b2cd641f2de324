"""Quantus: a Poseidon2 sponge over the field of 2^64 - 2^32 + 1 elements."""

from hashrig.algorithm import Algorithm, WorkFormat, hookimpl, lazy
from hashrig.pools import Dialect
from hashrig_plugins.common import known_answers
from hashrig_plugins.quantus import checker, nonce, planner, vectors

HASHRIG_API = 1


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="quantus",
            summary="Poseidon2 (Quantus)",
            planner=planner.plan,
            checker=checker.check,
            known_answers=known_answers(__name__, parse=vectors.parse),
            parse_vectors=vectors.parse,
            format=WorkFormat("quantus", nonce.HEADER_BYTES, nonce.COUNTER_BITS, difficulty_1=2**256 - 1),
            options=planner.OPTIONS,
            paths=planner.PATHS,
            aliases=("qpow-poseidon2", "qpow", "quantus-network"),
            tickers=("QTC",),
        )
    ]


@hookimpl
def hashrig_dialects() -> list[Dialect]:
    return [
        Dialect(
            "quantus-login",
            "Quantus's JSON lines, in Monero's style",
            ("quantus",),
            conversation=lazy(f"{__name__}.dialect:QuantusLogin"),
            pool_side=f"{__name__}.pool_side:QuantusSession",
        )
    ]
