"""Bitcoin-style headers, made from a coinbase with a gap for the extranonce and a merkle branch."""

from dataclasses import dataclass, field
from hashlib import sha256

from hashrig.pools.protocol import limits

_AMPLE_EXTRANONCE_BYTES = 3


def sha256d(data: bytes) -> bytes:
    return sha256(sha256(data).digest()).digest()


@dataclass(frozen=True)
class CoinbaseTemplate:
    """A roll counts through every extranonce2 and then, where that is small, through later times."""

    version: int
    previous: bytes
    """As it stands in the header."""
    head: bytes
    """The coinbase up to extranonce2."""
    extranonce2_size: int
    tail: bytes
    branches: tuple[bytes, ...]
    time: int
    bits: int
    coinbase_hash: str = "sha256d"
    version_mask: int = field(default=0, compare=False)
    """The version bits that may be rolled. Version 0 is the same header under every mask."""
    first_extranonce2: int = 0
    """Where the count of extranonce2 starts. It wraps around."""

    @property
    def rolls(self) -> int:
        ample = self.extranonce2_size >= _AMPLE_EXTRANONCE_BYTES
        times = 1 if ample else min(limits.NTIME_ROLL_SECONDS + 1, 2**32 - self.time)
        return times << 8 * self.extranonce2_size

    @property
    def versions(self) -> int:
        return 1 << self.version_mask.bit_count()

    def extranonce2(self, roll: int) -> bytes:
        return ((self.first_extranonce2 + roll) % (1 << 8 * self.extranonce2_size)).to_bytes(
            self.extranonce2_size
        )

    def time_of(self, roll: int) -> int:
        return self.time + (roll >> 8 * self.extranonce2_size)

    def version_of(self, index: int) -> int:
        """The job's version, with the bits of `index` flipping those of the mask from the lowest up."""
        version, mask = self.version, self.version_mask
        while index and mask:
            lowest = mask & -mask
            version ^= lowest * (index & 1)
            mask ^= lowest
            index >>= 1
        return version

    def coinbase(self, roll: int) -> bytes:
        return self.head + self.extranonce2(roll) + self.tail

    def header(self, roll: int, version: int) -> bytes:
        coinbase = self.coinbase(roll)
        root = sha256(coinbase).digest() if self.coinbase_hash == "sha256" else sha256d(coinbase)
        for branch in self.branches:
            root = sha256d(root + branch)
        first, time, bits = (
            word.to_bytes(4, "little") for word in (self.version_of(version), self.time_of(roll), self.bits)
        )
        return first + self.previous + root + time + bits
