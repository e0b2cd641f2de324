"""Holds a card at a target temperature by changing its fan's speed."""

from collections.abc import Callable
from typing import Any

from hashrig.devices.hardware.clocks.control import Control, Refusal

STEP_SECONDS = 2.0
_FIRST_SPEED, _LOWEST_SPEED = 60.0, 20.0
_PER_DEGREE_OF_CHANGE, _PER_DEGREE_OF_ERROR = 3.0, 0.3
"""Percent of fan speed for each step: the gains of a proportional-integral controller."""


class FanTarget:
    """A control whose `set` is one step, to be repeated every STEP_SECONDS."""

    def __init__(self, fan: Control, temperature: Callable[[], float | None]) -> None:
        self._fan, self._temperature = fan, temperature
        self._speed = _FIRST_SPEED
        self._last: float | None = None

    def limits(self) -> tuple[float, float]:
        self._fan.limits()
        self._read()
        return 0, 200

    def save(self) -> Any:
        return self._fan.save()

    def set(self, value: int, saved: Any) -> None:
        (low, high), now = self._fan.limits(), self._read()
        change, self._last = now - (now if self._last is None else self._last), now
        self._speed += _PER_DEGREE_OF_CHANGE * change + _PER_DEGREE_OF_ERROR * (now - value)
        self._speed = min(max(self._speed, low, _LOWEST_SPEED), high)
        self._fan.set(round(self._speed), saved)

    def restore(self, saved: Any) -> None:
        self._speed, self._last = _FIRST_SPEED, None
        self._fan.restore(saved)

    def _read(self) -> float:
        if (temperature := self._temperature()) is None:
            raise Refusal("the card reports no temperature, so its driver controls the fan", "temporary")
        return temperature
