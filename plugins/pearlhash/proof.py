"""A share as it travels: the rows of both matrices that one tile needs, and their paths to the roots."""

import io
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

CHUNK_BYTES = 1024


class InvalidProof(ValueError):
    pass


def _numbers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def _list(items: Sequence[bytes]) -> bytes:
    return _numbers(len(items)) + b"".join(items)


class _Reader(io.BytesIO):
    def take(self, size: int) -> bytes:
        if size > len(self.getbuffer()) - self.tell():
            raise InvalidProof("the proof ends too early")
        return self.read(size)

    def number(self) -> int:
        return int.from_bytes(self.take(8), "little")

    def items(self, size: int) -> tuple[bytes, ...]:
        data = self.take(self.number() * size)
        return tuple(data[start : start + size] for start in range(0, len(data), size))

    def numbers(self) -> tuple[int, ...]:
        count = self.number()
        return struct.unpack(f"<{count}Q", self.take(8 * count))


@dataclass(frozen=True)
class Opening:
    """Some rows of one matrix, before noise, in the chunks that they touch."""

    chunks: tuple[bytes, ...] = field(repr=False)
    indices: tuple[int, ...]
    matrix_chunks: int
    root: bytes
    siblings: tuple[bytes, ...]
    rows: tuple[int, ...]

    def encode(self) -> bytes:
        return (
            _list([_numbers(len(chunk)) + chunk for chunk in self.chunks])
            + _numbers(len(self.indices), *self.indices, self.matrix_chunks)
            + self.root
            + _list(self.siblings)
            + _numbers(len(self.rows), *self.rows)
        )

    @classmethod
    def read(cls, reader: _Reader) -> Self:
        sized = reader.items(8 + CHUNK_BYTES)
        if not all(chunk.startswith(_numbers(CHUNK_BYTES)) for chunk in sized):
            raise InvalidProof(f"a chunk is not {CHUNK_BYTES} bytes long")
        chunks = tuple(chunk[8:] for chunk in sized)
        return cls(
            chunks, reader.numbers(), reader.number(), reader.take(32), reader.items(32), reader.numbers()
        )


@dataclass(frozen=True)
class Proof:
    """A has `m` rows and B has `n`, of `k` entries each."""

    m: int
    n: int
    k: int
    rank: int
    a: Opening
    b: Opening

    def encode(self) -> bytes:
        """The last byte says that there is no mixture of experts."""
        return _numbers(self.m, self.n, self.k, self.rank) + self.a.encode() + self.b.encode() + b"\0"

    @classmethod
    def decode(cls, data: bytes) -> Self:
        reader = _Reader(data)
        m, n, k, rank = (reader.number() for _ in range(4))
        proof = cls(m, n, k, rank, Opening.read(reader), Opening.read(reader))
        if reader.read() not in (b"", b"\0"):
            raise InvalidProof("the proof has more than two openings")
        return proof


def chunks_of(rows: Sequence[int], k: int) -> tuple[int, ...]:
    """The indices of the chunks that these rows touch."""
    spans = (range(row * k // CHUNK_BYTES, (row * k + k - 1) // CHUNK_BYTES + 1) for row in rows)
    return tuple(sorted(set().union(*spans)))
