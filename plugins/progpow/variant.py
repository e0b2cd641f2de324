"""The parameters in which the ProgPoW coins differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hashrig_plugins.common.epochs import Sizes


@dataclass(frozen=True)
class Variant:
    """The defaults are KawPow's."""

    epoch_blocks: int
    period_blocks: int
    """The blocks for which one program lasts."""
    first_padding: Sequence[int]
    """The 15 words that follow the header and the nonce in the first Keccak."""
    last_padding: Sequence[int]
    """The 9 words that follow the seed and the mix hash in the last Keccak."""
    registers: int = 32
    table_reads: int = 11
    calculations: int = 18
    first_operation: int = 0
    """The calculation that selector 0 stands for, by its number in KawPow."""
    short_seed: bool = False
    """Whether the seed has 64 bits, as in ProgPoW 0.9.2. The last Keccak then begins with the header."""
    parents: int = 512
    sizes: Sizes = field(default_factory=Sizes)
    epoch_of_height: Callable[[int], int] | None = None
    usual_epoch: int | None = None
