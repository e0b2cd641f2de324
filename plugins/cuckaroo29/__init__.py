"""Cuckaroo29 as Tari uses it: a proof is a cycle of 42 edges in a graph of 2^29."""

from functools import partial

from pydantic import BaseModel, Field

from hashrig.algorithm import Algorithm, Cost, Settings, WorkFormat, hookimpl, lazy
from hashrig.pools import Dialect
from hashrig_plugins.common import known_answers
from hashrig_plugins.cuckaroo29 import answers, planner
from hashrig_plugins.cuckaroo29.proof import CYCLE_LENGTH, EDGE_BITS

HASHRIG_API = 1


class GraphSettings(BaseModel, frozen=True, extra="forbid"):
    edge_bits: int = Field(
        EDGE_BITS,
        ge=15,
        le=EDGE_BITS,
        description="A graph has 2^edge_bits edges. Fewer than 29 are for trials: no real pool accepts them.",
    )


def _algorithm(settings: GraphSettings) -> Algorithm:
    bits = settings.edge_bits
    parse = partial(answers.parse, bits)
    return Algorithm(
        name="cuckaroo29",
        summary="Cuckaroo29 (Tari)",
        planner=partial(planner.plan, bits),
        checker=partial(lazy(f"{__name__}.checker:check"), bits),
        known_answers=known_answers(__name__, parse=parse),
        format=WorkFormat(
            family="cuckaroo",
            header_bytes=32,
            nonce_bits=64,
            difficulty_1=2**256 - 1,
            unit="g",
            results_per_hash=1 / CYCLE_LENGTH,
        ),
        options=planner.OPTIONS,
        # Each edge takes six SipRounds of 16 logic operations each, and 8 more around them.
        cost=Cost(logic_ops=104 << bits),
        aliases=("c29", "cr29", "cuckaroo", "tari-c29", "xtm-c29"),
        settings=Settings(GraphSettings, _algorithm, {"edge_bits": "15"}),
        solutions=partial(lazy(f"{__name__}.lossless:solutions"), bits),
        parse_vectors=parse,
    )


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    return [_algorithm(GraphSettings(edge_bits=EDGE_BITS))]


@hookimpl
def hashrig_dialects() -> list[Dialect]:
    return [
        Dialect(
            "tari-c29",
            "Tari's Cuckaroo29 pools",
            ("cuckaroo",),
            conversation=lazy(f"{__name__}.dialect:TariCuckaroo"),
            pool_side=f"{__name__}.pool_side:TariSession",
        )
    ]
