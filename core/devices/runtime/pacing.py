"""How many nonces go into a batch."""

from typing import Self

from hashrig.algorithm.choices import Choices
from hashrig.algorithm.plan import Plan, PlanError
from hashrig.devices.info import DeviceInfo

_GROWTH = 4
_SMOOTHING = 0.25
NANOSECOND = 1e-9


def tick_seconds(ticks: int, shortest: float, longest: float) -> float:
    """The unit of a device's clock, which counted `ticks` in a time that lies between the two bounds."""
    if ticks <= 0 or shortest / 2 <= ticks * NANOSECOND <= longest * 2:
        return NANOSECOND
    return (shortest + longest) / 2 / ticks


class BatchSizer:
    """Starts small and steers `size`, in multiples of `step`, toward batches that take `seconds`."""

    def __init__(self, step: int, largest: int, seconds: float, fixed: int | None = None) -> None:
        self._step, self._largest, self._fixed = min(step, largest), largest, fixed
        self.seconds = seconds
        self.size = fixed or self._step
        self.rate = 0.0
        """Nonces a second, smoothed."""

    @classmethod
    def for_plan(cls, plan: Plan, info: DeviceInfo, choices: Choices, seconds: float) -> Self:
        return cls(plan.batch_step, plan.max_batch, seconds, fixed_batch(plan, info, choices))

    def record(self, count: int, seconds: float) -> None:
        """Learn from a finished batch. One cut short by the end of its range says little, and is ignored."""
        if seconds <= 0 or count * _GROWTH**2 < self.size:
            return
        rate = count / seconds
        settled = 0.5 < self.rate / rate < 2
        self.rate += (rate - self.rate) * (_SMOOTHING if settled else 1)
        if self._fixed is None:
            steps = round(min(self.rate * self.seconds, count * _GROWTH) / self._step)
            self.size = self._step * max(1, min(steps, self._largest // self._step))


def fixed_batch(plan: Plan, info: DeviceInfo, choices: Choices) -> int | None:
    """The batch size that the operator asked for, checked against the plan."""
    most = plan.max_batch
    if choices.batch_size is not None:
        key, value, size, largest = "batch_size", choices.batch_size, choices.batch_size, most
    elif choices.xintensity is not None:
        key, value = "xintensity", choices.xintensity
        size, largest = value * info.shaders, most // info.shaders
    elif choices.intensity is not None:
        key, value = "intensity", choices.intensity
        size, largest = 2**value, most.bit_length() - 1
    else:
        return None
    if size > most:
        raise PlanError(
            f"{key} {value} needs batches of {size:,} nonces, and the plan for {info.name} holds {most:,}"
        ).with_largest(key, largest)
    return size
