"""Autolykos2, Ergo's proof of work, and the Stratum of its pools."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from hashrig.algorithm import Algorithm, Chain, Cost, Digest, KnownAnswer, Work, WorkFormat, hookimpl, lazy
from hashrig.pools import Dialect
from hashrig_plugins.autolykos2 import checker, planner
from hashrig_plugins.autolykos2.table import table
from hashrig_plugins.common import known_answers
from hashrig_plugins.common.epochs import with_small_dataset

HASHRIG_API = 1


def _parse_vectors(document: dict[str, Any]) -> Iterator[KnownAnswer]:
    """A vector's height picks its table."""
    for vector in document["vectors"]:
        for key in "height", "nonce":
            if type(vector[key]) is not int or vector[key] < 0:
                raise ValueError(f"'{key}' must be a whole number")
        message, final = (
            bytes.fromhex(vector[key].removeprefix("0x")) for key in ("header_hash", "final_hash")
        )
        height = vector["height"]
        work = Work(message, height, height)
        yield KnownAnswer(f"Ergo block {height}", work, vector["nonce"], Digest(int.from_bytes(final)))


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    autolykos2 = Algorithm(
        name="autolykos2",
        summary="Autolykos2 (Ergo)",
        planner=planner.plan,
        checker=checker.check,
        known_answers=known_answers(__name__, parse=_parse_vectors),
        format=WorkFormat("autolykos2", header_bytes=32, nonce_bits=64),
        options=planner.OPTIONS,
        dataset=table(small=False),
        cost=Cost(logic_ops=4_000),
        aliases=("autolykos", "autolykosv2", "ergo"),
        tickers=("ERG",),
        chains=(Chain("ERG", 1_920_429, date(2026, 11, 19), 121),),
        parse_vectors=_parse_vectors,
    )
    return [with_small_dataset(autolykos2, table(small=True))]


@hookimpl
def hashrig_dialects() -> list[Dialect]:
    conversation, pool_side = lazy(f"{__name__}.dialect:ErgoStratum"), f"{__name__}.pool_side:ErgoSession"
    return [Dialect("ergo-stratum", "Ergo's Stratum", ("autolykos2",), conversation, pool_side=pool_side)]
