"""Reads files of Pearl's test vectors. Each tile in them becomes a known answer for the checker.

No kernel searches a vector's matrices and pattern, so its solution describes them in JSON.
"""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from hashrig.algorithm import Digest, KnownAnswer, Work

_Size = Annotated[int, Field(ge=1, le=8192)]
_Rows = Annotated[list[Annotated[int, Field(ge=0, le=8192)]], Field(min_length=1, max_length=256)]
_State = Annotated[int, Field(ge=0, lt=2**64)]


class VectorTile(BaseModel):
    m: _Size
    n: _Size
    k: Annotated[_Size, Field(multiple_of=64)]
    rank: _Size
    rows: _Rows
    columns: _Rows
    states: tuple[_State, _State] | None
    """Where the generators of A and B start. Without them both matrices are zero."""


def parse(document: dict[str, Any]) -> Iterator[KnownAnswer]:
    for number, vector in enumerate(document["vectors"], 1):
        if vector["cert_version"] != 3:
            raise ValueError(f"vector {number} is not of certificate version 3")
        if not vector["tiles"]:
            raise ValueError(f"vector {number} has no tiles")
        for tile in vector["tiles"]:
            name = f"vector {number}, row {int(tile['row'])}, column {int(tile['col'])}"
            work = Work(bytes.fromhex(vector["header"]), solution=_solution(vector, tile))
            digest = Digest(int(tile["pow_hash"], 16), weight=int(vector["work_per_tile"]))
            yield KnownAnswer(name, work, 0, digest, host_only=True)


def _solution(vector: dict[str, Any], tile: dict[str, Any]) -> bytes:
    matrices = vector["matrices"]
    if matrices["kind"] not in ("zero", "splitmix64"):
        raise ValueError("the kind of its matrices is neither zero nor splitmix64")
    members = {name: vector[name] for name in ("m", "n", "k", "rank")} | {
        "rows": [tile["row"] + offset for offset in vector["rows_pattern"]],
        "columns": [tile["col"] + offset for offset in vector["cols_pattern"]],
        "states": None
        if matrices["kind"] == "zero"
        else [int(matrices[f"state_{side}"], 16) for side in "ab"],
    }
    try:
        return VectorTile.model_validate(members).model_dump_json().encode()
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{first['loc'][0]}: {first['msg']}") from None
