"""Pearl's proof of work, certificate version 3. Each tile of a noised matrix product is one ticket."""

from hashrig.algorithm import Algorithm, WorkFormat, hookimpl, lazy
from hashrig.pools import Dialect
from hashrig_plugins.common import known_answers
from hashrig_plugins.pearlhash import planner, tile, vectors

HASHRIG_API = 1


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="pearlhash",
            summary="Noised int8 matrix products (Pearl)",
            planner=planner.plan,
            checker=lazy(f"{__name__}.checker:check"),
            known_answers=known_answers(__name__, parse=vectors.parse),
            format=WorkFormat(family="pearl", header_bytes=76, nonce_bits=64),
            options=planner.OPTIONS,
            paths=planner.PATHS,
            aliases=("pearl", "pearlpow"),
            tickers=("PRL",),
            solutions=tile.every_tile,
            parse_vectors=vectors.parse,
        )
    ]


@hookimpl
def hashrig_dialects() -> list[Dialect]:
    return [
        Dialect(
            "pearl-stratum",
            "Pearl's Stratum with named parameters",
            ("pearl",),
            conversation=lazy(f"{__name__}.dialect:PearlStratum"),
            detect_order=10,
            pool_side=f"{__name__}.pool_side:PearlSession",
        )
    ]
