"""Qhash on the host, in double precision."""

import math
import struct
from hashlib import sha256

from hashrig.algorithm import Cache, Digest, Work
from hashrig_plugins.qhash.rules import rules_of

REFUSED = 2**256 - 1


def expectations(nibbles: list[int], angle_offset: int) -> list[float]:
    """The expectation of Z on each of the 16 qubits.

    The circuit's gates join only neighbours, so four numbers carried along the chain stand in for its
    65,536 amplitudes. Its last layer of RZ gates has no effect on the result.
    """
    angles = [(2 * nibble + angle_offset) * math.pi / 16 for nibble in nibbles]
    t, z, x, y = 1.0, 1.0, 0.0, 0.0
    values = []
    for f, g, h in zip(angles[:16], angles[16:32], angles[32:48], strict=True):
        p, q, c = math.sin(f) * math.cos(g), math.sin(f) * math.sin(g), math.cos(f)
        values.append(t + p * x)
        cos, sin = math.cos(h), math.sin(h)
        t, z, x, y = cos * (c * z - q * y), cos * (t + p * x), -sin * (x + p * t), -sin * (c * y + q * z)
    return [*values[1:], t + x]


def _fixed_point(value: float) -> int:
    return int(value * 32768 + math.copysign(0.5, value)) & 0xFFFF


def check(work: Work, nonce: int, _cache: Cache | None) -> Digest:
    rules = rules_of(work.header)
    first = sha256(work.header + nonce.to_bytes(4, "little")).digest()
    values = expectations([int(digit, 16) for digit in first.hex()], rules.angle_offset)
    measured = struct.pack("<16H", *map(_fixed_point, values))
    if measured.count(0) >= rules.zero_byte_limit:
        return Digest(REFUSED)
    return Digest(int.from_bytes(sha256(first + measured).digest(), "little"))
