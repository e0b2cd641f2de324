"""What a dialect is told about its pool and algorithm."""

import json
import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TYPE_CHECKING
from urllib.parse import quote

from hashrig import __version__
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.work import MAX_TARGET, WorkFormat
from hashrig.text import printable

if TYPE_CHECKING:
    from hashrig.config import PoolConfig

_HIDDEN = "***"
_SHORT_SECRET = 4


@dataclass(frozen=True)
class Context:
    pool: "PoolConfig"
    algorithm: Algorithm
    extras: bool = True
    """False after the pool hung up on optional requests."""
    secrets: set[str] = field(default_factory=set, repr=False)
    """What `clean` hides besides the password. Add any other secret that is sent to the pool."""
    agent = f"hashrig/{__version__}"

    @property
    def user(self) -> str:
        return self.pool.user

    @property
    def password(self) -> str:
        return self.pool.password.get_secret_value()

    @property
    def format(self) -> WorkFormat:
        """The algorithm's work format, with the pool's choice of coinbase hash."""
        default = self.algorithm.format
        return replace(default, coinbase_hash=self.pool.coinbase_hash or default.coinbase_hash)

    @property
    def multiplier(self) -> Fraction:
        return Fraction(str(self.pool.difficulty_multiplier or self.algorithm.format.multiplier))

    def target(self, difficulty: Fraction) -> int:
        """The share target for a pool's difficulty."""
        return min(self.algorithm.format.difficulty_1 * self.multiplier // difficulty, MAX_TARGET)

    def difficulty(self, target: int) -> float:
        return float(self.algorithm.format.difficulty_1 * self.multiplier / max(target, 1))

    def epoch(self, seed: bytes) -> int:
        """Raises ValueError for a seed that no supported epoch has."""
        dataset = self.algorithm.dataset
        return dataset.epoch_of_seed(seed) if dataset else 0

    def clean(self, value: object, limit: int = 300) -> str:
        """A pool's words as one printable line with no password. Never shorten them before this."""
        text = str(value)
        # "x" is the customary way to give no password, and hiding it would only garble messages.
        for secret in sorted({self.password, *self.secrets} - {"", "x"}, key=len, reverse=True):
            quoted = repr(secret + '"')[1:-2]
            forms = {secret, json.dumps(secret)[1:-1], repr(secret)[1:-1], quoted}
            forms.add(quote(secret, safe="", errors="replace"))
            pattern = "|".join(re.escape(form) for form in sorted(forms, key=len, reverse=True))
            if len(secret) < _SHORT_SECRET:
                pattern = rf"(?<![^\W_])(?:{pattern})(?![^\W_])"
            text = re.sub(pattern, _HIDDEN, text, flags=re.IGNORECASE)
        return printable(text, limit)
