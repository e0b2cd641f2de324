"""What a dialect is told about its pool and algorithm."""

import hashlib
import os
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TYPE_CHECKING

from hashrig import __version__
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.work import MAX_TARGET, WorkFormat
from hashrig.pools.protocol.job import Nonces
from hashrig.pools.protocol.multiplier import Multiplier
from hashrig.redaction import redact

if TYPE_CHECKING:
    from hashrig.config import PoolConfig


@dataclass(frozen=True)
class Context:
    pool: "PoolConfig"
    algorithm: Algorithm
    extras: bool = True
    """Whether to send optional requests. This is false after the pool hung up on them."""
    secrets: set[str] = field(default_factory=set, repr=False)
    """What `clean` hides besides the password. Add any other secret that is sent to the pool."""
    seed: bytes = field(default_factory=lambda: os.urandom(32), repr=False)
    """The source of `random_bytes`."""
    pool_multiplier: Multiplier = field(default_factory=Multiplier, repr=False)
    unanswered_extras: Counter[str] = field(default_factory=Counter, repr=False)
    """For each optional request after the login, how often in a row the pool has not got past it."""
    agent = f"hashrig/{__version__}"

    @property
    def user(self) -> str:
        return self.pool.login

    @property
    def password(self) -> str:
        return self.pool.password.get_secret_value()

    @property
    def wallet_and_worker(self) -> tuple[str, str]:
        """The two parts of a login such as `wallet.rig`. Any other login is the wallet, with no worker.

        Pools also put mail addresses, difficulties and referral codes in a login, and read those themselves.
        """
        if self.pool.worker:
            return self.pool.user, self.pool.worker
        found = re.fullmatch(r"([\w:-]+)\.([\w. -]+)", self.user)
        return (found[1], found[2]) if found else (self.user, "")

    @property
    def format(self) -> WorkFormat:
        """The algorithm's work format, with the pool's choice of coinbase hash."""
        default = self.algorithm.format
        return replace(default, coinbase_hash=self.pool.coinbase_hash or default.coinbase_hash)

    @property
    def multiplier(self) -> Fraction:
        chosen = self.pool.difficulty_multiplier or self.pool_multiplier.value
        return Fraction(str(chosen or self.algorithm.format.multiplier))

    def target(self, difficulty: Fraction) -> int:
        """The share target for a pool's difficulty."""
        return min(self.algorithm.format.difficulty_1 * self.multiplier // difficulty, MAX_TARGET)

    def difficulty(self, target: int) -> float:
        return float(self.algorithm.format.difficulty_1 * self.multiplier / max(target, 1))

    def epoch(self, seed: bytes) -> int:
        """Raises ValueError for a seed that no supported epoch has."""
        dataset = self.algorithm.dataset
        return dataset.epoch_of_seed(seed) if dataset else 0

    def random_bytes(self, count: int) -> bytes:
        """Bytes for a header that set this rig's work apart where the pool gives no extranonce.

        They stay the same while the pool is configured, so a job that is sent again is not searched again.
        """
        return hashlib.shake_128(self.seed).digest(count)

    def random_nonces(self) -> Nonces:
        """Half of all 64-bit nonces from a random start, for a pool that gives all rigs the same header."""
        return Nonces(int.from_bytes(self.random_bytes(8)) >> 1, 2**63)

    def clean(self, value: object, limit: int = 300) -> str:
        """A pool's words as one printable line with no password. Never shorten them before this."""
        public = (self.pool.name, self.algorithm.name)
        return redact(value, {self.password, *self.secrets}, limit, self.user, public)
