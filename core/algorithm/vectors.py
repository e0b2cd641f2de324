"""Reads files of known answers."""

import json
from collections.abc import Callable, Iterable
from importlib.resources.abc import Traversable
from typing import Any

from hashrig.algorithm.work import Digest, KnownAnswer, Work
from hashrig.errors import HashrigError
from hashrig.text import format_bytes, printable

MAX_FILE_BYTES = 4 << 20


VectorParser = Callable[[dict[str, Any]], Iterable[KnownAnswer]]


def read_vectors(file: Traversable, parse: VectorParser | None = None) -> tuple[str, tuple[KnownAnswer, ...]]:
    """The algorithm's name and the answers in a file `{"algorithm": ..., "vectors": [...]}`.

    A vector has `header` (hex, with the nonce as its last four bytes) and `pow_hash`, or else `header_hash`,
    `nonce`, `final_hash` and optionally `epoch` and `mix_hash`. `coin` and `height` name it.
    `parse` reads vectors of any other form from the whole document.
    """
    name, document = read_document(file)
    if parse is None:
        return name, tuple(_answer(f"{file}: vector {i}", i, v) for i, v in enumerate(document["vectors"], 1))
    try:
        return name, tuple(parse(document))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise HashrigError(f"{file}: a vector is malformed: {printable(cause)}") from error


def read_document(file: Traversable) -> tuple[str, dict[str, Any]]:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"larger than {format_bytes(MAX_FILE_BYTES)}")
        document = json.loads(data)
    except (OSError, ValueError, RecursionError) as error:
        raise HashrigError(f"{file}: cannot read vectors: {printable(error)}") from error
    match document:
        case {"algorithm": str(name), "vectors": [_, *_]}:
            return name, document
    raise HashrigError(f'{file}: expected {{"algorithm": NAME, "vectors": [...]}} with at least one vector')


def _answer(where: str, index: int, vector: Any) -> KnownAnswer:
    if not isinstance(vector, dict):
        raise HashrigError(f"{where} is not an object")

    def number(key: str, default: int | None = None) -> int:
        value = vector.get(key, default)
        if type(value) is not int or value < 0:
            raise HashrigError(f"{where}: '{key}' must be a whole number")
        return value

    def octets(key: str, default: str | None = None) -> bytes:
        try:
            text: Any = vector.get(key, default)
            return bytes.fromhex(text.removeprefix("0x"))
        except (AttributeError, ValueError):
            raise HashrigError(f"{where}: '{key}' must be hex digits, two for each byte") from None

    height = number("height", 0)
    name = f"{printable(vector['coin'], 40)} block {height}" if "coin" in vector else f"vector {index}"
    if "header_hash" in vector:
        work = Work(octets("header_hash"), number("epoch", 0), height)
        digest = Digest(int.from_bytes(octets("final_hash")), octets("mix_hash", ""))
        return KnownAnswer(name, work, number("nonce"), digest)
    header = octets("header")
    nonce = int.from_bytes(header[-4:], "little")
    if number("nonce", nonce) != nonce:
        raise HashrigError(f"{where}: 'nonce' is not the last four bytes of 'header' ({nonce})")
    return KnownAnswer(name, Work(header[:-4], 0, height), nonce, Digest(int.from_bytes(octets("pow_hash"))))
