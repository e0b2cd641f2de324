"""Turns noisy quotes into a price worth acting on."""

import math

CONFIRMING_POLLS = 4
_JUMP = math.log(1.2)
_LARGEST_EXPONENT = 700


class Tracker:
    """An exponential average of the logarithm. A jump counts only once it has lasted four polls."""

    def __init__(self, late: bool = False) -> None:
        """The first quote of a `late` listing is a jump too, since a card has other prices to go by."""
        self.price: float | None = None
        self.time = -math.inf
        """Of the last quote that was believed."""
        self.quoted = -math.inf
        """The time of the last quote, believed or not."""
        self._level = 0.0
        self._doubted: list[float] = []
        self._late = late

    @property
    def doubt(self) -> str:
        """In words, the quotes that do not count yet."""
        if not self._doubted:
            return ""
        factor = math.exp(min(self._doubted[-1], _LARGEST_EXPONENT))
        what = f"a jump to {factor:.4g} times this price" if self.price else "its first price"
        return f"{what} has lasted {len(self._doubted)} of the {CONFIRMING_POLLS} polls that it needs"

    def observe(self, quote: float, now: float, smoothing: float) -> None:
        step, self.quoted = math.log(quote) - self._level, now
        if self.price is None:
            self._doubted.append(step)
            if self._late and len(self._doubted) < CONFIRMING_POLLS:
                return
            self._level = min(self._doubted)
        elif abs(step) <= _JUMP:
            self._level += step * (-math.expm1(-max(now - self.time, 0) / smoothing) if smoothing else 1)
        else:
            self._doubted = [*(earlier for earlier in self._doubted if earlier * step > 0), step]
            if len(self._doubted) < CONFIRMING_POLLS:
                return
            self._level += min(self._doubted, key=abs)
        self.price, self.time, self._doubted = math.exp(self._level), now, []
