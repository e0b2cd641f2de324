"""The part of Groestl's first two rounds that is the same for every nonce: groestl.cl's `GroestlStart`."""

from collections.abc import Iterator, Sequence
from functools import cache

_ROWS, _COLUMNS = 8, 16
_SHIFTS = {"P": (0, 1, 2, 3, 4, 5, 6, 11), "Q": (1, 3, 5, 11, 0, 2, 4, 6)}
_CIRCULANT = (2, 2, 3, 4, 5, 3, 5, 7)
_NONCE = {(row, 9) for row in range(4, 8)}


def _double(x: int) -> int:
    return x << 1 ^ (0x11B if x & 0x80 else 0)


def _sbox() -> list[int]:
    """AES's: the inverse in GF(256), found through the powers of 3, then an affine map."""
    powers = [1]
    for _ in range(254):
        powers.append(powers[-1] ^ _double(powers[-1]))
    inverses = {0: 0} | {x: powers[-i] for i, x in enumerate(powers)}
    doubled = [inverses[x] * 0x101 for x in range(256)]
    return [(d ^ d >> 4 ^ d >> 5 ^ d >> 6 ^ d >> 7 ^ 0x63) & 0xFF for d in doubled]


SBOX = _sbox()


@cache
def _mixed(byte: int, row: int) -> int:
    """The column that one byte in `row` becomes through SubBytes and MixBytes. Row 0 is the low byte."""
    s, factors = SBOX[byte], (_CIRCULANT[row - out] for out in range(_ROWS))
    products = ((f & 1) * s ^ (f >> 1 & 1) * _double(s) ^ (f >> 2) * _double(_double(s)) for f in factors)
    return int.from_bytes(bytes(products), "little")


def _constant(permutation: str, number: int, row: int, column: int) -> int:
    if permutation == "P":
        return column << 4 ^ number if row == 0 else 0
    return 0xFF ^ (column << 4 ^ number if row == _ROWS - 1 else 0)


def _fixed_parts(permutation: str, block: bytes) -> Iterator[bytes]:
    """For each round, the sum of what the bytes that no nonce reaches add to its result. All by columns."""
    shifts, varying = _SHIFTS[permutation], _NONCE
    for number in range(2):
        columns = [0] * _COLUMNS
        for place, byte in enumerate(block):
            column, row = divmod(place, _ROWS)
            if (row, column) not in varying:
                constant = _constant(permutation, number, row, column)
                columns[column - shifts[row]] ^= _mixed(byte ^ constant, row)
        block = b"".join(column.to_bytes(_ROWS, "little") for column in columns)
        reached = {(column - shifts[row]) % _COLUMNS for row, column in varying}
        varying = {(row, column) for row in range(_ROWS) for column in reached}
        yield block


def prepare(headers: Sequence[bytes]) -> bytes:
    block = headers[0] + bytes(4) + b"\x80" + bytes(46) + b"\x01"
    with_iv = block[:-2] + b"\x02\x01"  # The digest's length, 512, is added to the last two bytes.
    parts = *_fixed_parts("P", with_iv), *_fixed_parts("Q", block)
    return b"".join(part[row::_ROWS] for part in parts for row in range(_ROWS))
