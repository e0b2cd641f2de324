"""Smooths the quotes of one coin, and holds back spikes."""

import math

CONFIRMING_POLLS = 4
_JUMP = math.log(1.2)
_LARGEST_EXPONENT = 700


class PriceFilter:
    """An exponential average of the logarithm. A jump counts only once it has lasted four polls.

    The first price has no earlier ones to be checked against, so it is provisional for those four polls:
    a fall counts at once, since the price may have been a spike.
    """

    def __init__(self, late: bool = False) -> None:
        """The first quote of a `late` listing is a jump too, since a card has other prices to go by."""
        self.price: float | None = None
        self.time = -math.inf
        """The time of the last quote that was believed."""
        self.quoted = -math.inf
        """The time of the last quote, believed or not."""
        self._level = 0.0
        self._unconfirmed: list[float] = []
        self._late, self._polls = late, 0

    @property
    def provisional(self) -> bool:
        return self._polls < CONFIRMING_POLLS

    @property
    def pending(self) -> float | None:
        """The last quote, if it does not count yet."""
        return (
            math.exp(min(self._level + self._unconfirmed[-1], _LARGEST_EXPONENT))
            if self._unconfirmed
            else None
        )

    @property
    def note(self) -> str:
        """Describe the quotes that do not count yet."""
        if not self._unconfirmed:
            return ""
        factor = math.exp(min(self._unconfirmed[-1], _LARGEST_EXPONENT))
        what = f"a jump to {factor:.4g} times this price" if self.price else "its first price"
        return f"{what} has lasted {len(self._unconfirmed)} of the {CONFIRMING_POLLS} polls that it needs"

    def observe(self, quote: float, now: float, smoothing: float) -> None:
        step, self.quoted = math.log(quote) - self._level, now
        provisional, self._polls = self.provisional, self._polls + 1
        if self.price is None:
            self._unconfirmed.append(step)
            if self._late and len(self._unconfirmed) < CONFIRMING_POLLS:
                return
            self._level = min(self._unconfirmed)
        elif provisional and step < -_JUMP:
            self._level += step
        elif abs(step) <= _JUMP:
            self._level += step * (-math.expm1(-max(now - self.time, 0) / smoothing) if smoothing else 1)
        else:
            self._unconfirmed = [*(earlier for earlier in self._unconfirmed if earlier * step > 0), step]
            if len(self._unconfirmed) < CONFIRMING_POLLS:
                return
            self._level += min(self._unconfirmed, key=abs)
        self.price, self.time, self._unconfirmed = math.exp(self._level), now, []
