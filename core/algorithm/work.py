"""What is hashed, and what a hash is compared with."""

from dataclasses import dataclass
from typing import Literal

MAX_TARGET = 2**256 - 1


@dataclass(frozen=True)
class Work:
    """Everything that goes into a hash except the nonce."""

    header: bytes
    epoch: int = 0
    """Picks the dataset, where the algorithm has one."""
    height: int = 0
    """Picks the program, where the algorithm has periods."""


@dataclass(frozen=True)
class Digest:
    """A hash as the number that is compared with a target."""

    value: int
    extra: bytes = b""
    """What a pool wants beside the nonce, such as Ethash's mix hash."""


@dataclass(frozen=True)
class KnownAnswer:
    name: str
    work: Work
    nonce: int
    digest: Digest


@dataclass(frozen=True)
class WorkFormat:
    """What a pool dialect must know to make work for an algorithm. The defaults are Bitcoin's."""

    family: str = "bitcoin"
    """Dialects name the families they carry. In "bitcoin" the nonce follows the header, little-endian."""
    header_bytes: int = 76
    nonce_bits: int = 32
    difficulty_1: int = 0xFFFF << 208
    multiplier: int = 1
    """A Stratum share's target is difficulty_1 * multiplier / difficulty."""
    coinbase_hash: Literal["sha256", "sha256d"] = "sha256d"
    version_rolling: bool = False
    """Whether the kernel gains from headers that differ only in their version (BIP 310)."""
    getwork_swapped: bool = True
    """Whether legacy getwork sends the header with each 32-bit word reversed."""


def prefix(value: int, bits: int = 64) -> int:
    """The top `bits` of a hash or target, left-aligned in the 64 bits that kernels compare and report."""
    return value >> (256 - bits) << (64 - bits)


def expected_hashes(target: int) -> float:
    """How many hashes it takes, on average, to find one at or below `target`."""
    return 2**256 / (target + 1)
