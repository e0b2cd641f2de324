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
    solution: bytes = b""
    """What a solver's kernel found for the nonce, such as a cycle or a tile. The checker verifies it."""


@dataclass(frozen=True)
class Digest:
    """A hash as the number that is compared with a target."""

    value: int
    extra: bytes = b""
    """What a pool wants beside the nonce, such as Ethash's mix hash or a proof."""
    weight: int = 1
    """How many hashes it stands for. The target that it must meet is this many times easier."""

    def meets(self, target: int) -> bool:
        return self.value <= weighted(target, self.weight)


INVALID = Digest(MAX_TARGET + 1)
"""What a checker returns for a solution that is none. It meets no target, and no kernel agrees with it."""


@dataclass(frozen=True)
class KnownAnswer:
    name: str
    work: Work
    nonce: int
    digest: Digest
    host_only: bool = False
    """Whether no kernel can be expected to find it, so that it tests the checker alone."""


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
    unit: str = "H"
    """The symbol of the unit of work, which the rest of hashrig calls a hash: "g" for a graph, say."""
    results_per_hash: float = 1.0
    """How many results that can meet a target one unit of work yields on average."""
    pool_multipliers: tuple[tuple[str, int], ...] = ()
    """Pool programs with their own multiplier, and its value. Several values mean that it varies by coin."""

    def hashes_per_share(self, target: int) -> float:
        return expected_hashes(target) / self.results_per_hash


def weighted(target: int, weight: int) -> int:
    return min(target * weight, MAX_TARGET)


def prefix(value: int, bits: int = 64) -> int:
    """The top `bits` of a hash or target, left-aligned in the 64 bits that kernels compare and report."""
    return value >> (256 - bits) << (64 - bits)


def expected_hashes(target: int) -> float:
    """How many hashes it takes, on average, to find one at or below `target`."""
    return 2**256 / (target + 1)
