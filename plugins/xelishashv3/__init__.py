"""XelisHash v3: a random walk through a scratchpad of 531 KiB."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, Field

from hashrig.algorithm import Algorithm, Digest, KnownAnswer, Settings, Work, WorkFormat, hookimpl, lazy
from hashrig.pools import Dialect
from hashrig_plugins.common import known_answers
from hashrig_plugins.xelishashv3 import planner

HASHRIG_API = 1
_PAD_WORDS = {"full": 531 * 128, "small": 5 * 128}


class PadSettings(BaseModel, frozen=True, extra="forbid"):
    scratchpad: Literal["full", "small"] = Field(
        "full", description="'small' is 5 KiB, for trials on a CPU. No real pool accepts its shares."
    )


def _parse_vectors(document: dict[str, Any]) -> Iterator[KnownAnswer]:
    for number, vector in enumerate(document["vectors"], 1):
        work, digest = bytes.fromhex(vector["work"]), int.from_bytes(bytes.fromhex(vector["pow_hash"]))
        if len(work) != 112:
            raise ValueError(f"'work' has {len(work)} bytes, not 112")
        name = f"Xelis block {int(vector['height'])}" if "height" in vector else f"vector {number}"
        yield KnownAnswer(name, Work(work[:40] + work[48:]), int.from_bytes(work[40:48]), Digest(digest))


def _algorithm(settings: PadSettings) -> Algorithm:
    words = _PAD_WORDS[settings.scratchpad]
    return Algorithm(
        name="xelishashv3",
        summary="XelisHash v3 (Xelis)",
        planner=partial(planner.plan, words),
        checker=partial(lazy(f"{__name__}.checker:check"), words),
        known_answers=known_answers(__name__, parse=_parse_vectors) if settings.scratchpad == "full" else (),
        format=WorkFormat(family="xelis", header_bytes=104, nonce_bits=64, difficulty_1=2**256 - 1),
        options=planner.OPTIONS,
        aliases=("xelis", "xel/v3", "xelisv3"),
        tickers=("XEL",),
        settings=Settings(PadSettings, _algorithm, {"scratchpad": "small"}),
        parse_vectors=_parse_vectors,
    )


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    return [_algorithm(PadSettings(scratchpad="full"))]


@hookimpl
def hashrig_dialects() -> list[Dialect]:
    return [
        Dialect(
            "xelis-stratum",
            "Xelis's Stratum",
            ("xelis",),
            conversation=lazy(f"{__name__}.dialect:XelisStratum"),
            pool_side=f"{__name__}.pool_side:XelisSession",
        )
    ]
