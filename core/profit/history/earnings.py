"""What a card was expected to earn, beside what its accepted shares were worth."""

import math
import time
from dataclasses import astuple, dataclass
from typing import NamedTuple


class CardDay(NamedTuple):
    day: str
    """The rig's local date, such as 2026-12-29."""
    device: str
    currency: str


@dataclass(frozen=True)
class Earned:
    """Sums over the time in which a card mined with a known rate and price. The pool's fee is taken off."""

    seconds: float = 0.0
    expected: float = 0.0
    accepted: float = 0.0
    """What the accepted shares were worth, each at the price of its moment."""
    variance: float = 0.0
    """The sum of the squares of the accepted shares' worth."""
    shares: int = 0
    power_cost: float = 0.0
    unpriced_seconds: float = 0.0
    """Time of mining that the other sums leave out."""

    def __add__(self, other: "Earned") -> "Earned":
        return Earned(
            *(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def luck(self) -> float | None:
        """One standard deviation of `accepted`, if the estimate is right. It is unknown without a share."""
        return math.sqrt(self.expected * self.variance / self.accepted) if self.accepted else None


def local_day() -> str:
    return time.strftime("%Y-%m-%d", time.localtime(time.time()))


def earnings_row(key: CardDay, earned: Earned) -> tuple[str, tuple[object, ...]]:
    return "earnings", (*key, *astuple(earned))
