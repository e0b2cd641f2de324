"""The settings of an NVIDIA card, through NVML."""

import contextlib
from collections.abc import Callable
from ctypes import byref, c_int
from dataclasses import dataclass
from typing import Any

from hashrig.devices.hardware.clocks.control import NO_RIGHT, UNSUPPORTED, Control, Refusal
from hashrig.devices.hardware.nvml import Nvml

_GRAPHICS_CLOCK, _MEMORY_CLOCK = 0, 2
_MANUAL_FAN_POLICY = 1

_Call = Callable[..., Any]


def controls(pci: str) -> dict[str, Control]:
    library = Nvml()

    def call(function: str, *arguments: object) -> Any:
        if (nvml := library.started()) is None:
            raise Refusal(f"NVML does not start ({library.problem})", "temporary")
        if not hasattr(nvml, name := f"nvmlDevice{function}"):
            raise Refusal("it needs a newer nvidia-ml-py")
        try:
            return getattr(nvml, name)(nvml.nvmlDeviceGetHandleByPciBusId(pci), *arguments)
        except nvml.NVMLError as error:
            raise {
                nvml.NVML_ERROR_NO_PERMISSION: Refusal(NO_RIGHT, "no right"),
                nvml.NVML_ERROR_NOT_SUPPORTED: Refusal(UNSUPPORTED),
                nvml.NVML_ERROR_FUNCTION_NOT_FOUND: Refusal("it needs a newer NVIDIA driver"),
                nvml.NVML_ERROR_INVALID_ARGUMENT: Refusal("the driver refuses the value"),
            }.get(error.value, Refusal(f"NVML says: {error}", "temporary")) from None

    return {
        "power_limit": _PowerLimit(call),
        "fan": _Fans(call),
        "core_clock": _LockedClock(call, "Gpu", _GRAPHICS_CLOCK),
        "memory_clock": _LockedClock(call, "Memory", _MEMORY_CLOCK),
        "core_offset": _Offset(call, "Gpc"),
        "memory_offset": _Offset(call, "Mem"),
    }


def _numbers(call: _Call, count: int, function: str, *arguments: int) -> list[int]:
    """Call a function that answers through pointers. pynvml's own are shared between threads."""
    answers = [c_int() for _ in range(count)]
    call(function, *arguments, *map(byref, answers))
    return [answer.value for answer in answers]


@dataclass
class _PowerLimit:
    call: _Call

    def limits(self) -> tuple[float, float]:
        low, high = self.call("GetPowerManagementLimitConstraints")
        return low / 1000, high / 1000

    def save(self) -> Any:
        return self.call("GetPowerManagementLimit")

    def set(self, value: int, saved: Any) -> None:
        self.restore(value * 1000)

    def restore(self, saved: Any) -> None:
        self.call("SetPowerManagementLimit", saved)


@dataclass
class _LockedClock:
    """NVML cannot tell whether a clock is locked, so restoring always unlocks it."""

    call: _Call
    name: str
    clock: int

    def limits(self) -> tuple[float, float]:
        steps = []
        with contextlib.suppress(Refusal):
            memory = self.call("GetSupportedMemoryClocks")
            core = self.clock == _GRAPHICS_CLOCK and memory
            steps = self.call("GetSupportedGraphicsClocks", min(memory)) if core else memory
        return min(steps, default=1), self.call("GetMaxClockInfo", self.clock)

    def save(self) -> Any:
        return None

    def set(self, value: int, saved: Any) -> None:
        self.call(f"Set{self.name}LockedClocks", value, value)

    def restore(self, saved: Any) -> None:
        self.call(f"Reset{self.name}LockedClocks")


@dataclass
class _Offset:
    call: _Call
    name: str

    def limits(self) -> tuple[float, float]:
        low, high = _numbers(self.call, 2, f"Get{self.name}ClkMinMaxVfOffset")
        return low, high

    def save(self) -> Any:
        return self.call(f"Get{self.name}ClkVfOffset")

    def set(self, value: int, saved: Any) -> None:
        self.restore(value)

    def restore(self, saved: Any) -> None:
        self.call(f"Set{self.name}ClkVfOffset", saved)


@dataclass
class _Fans:
    """The saved state has each fan's fixed speed, or None where the driver controlled it."""

    call: _Call

    def limits(self) -> tuple[float, float]:
        if not self.call("GetNumFans"):
            raise Refusal("the card has no fan of its own")
        low, high = _numbers(self.call, 2, "GetMinMaxFanSpeed")
        return low, high

    def save(self) -> Any:
        return [
            self.call("GetTargetFanSpeed", fan)
            if _numbers(self.call, 1, "GetFanControlPolicy_v2", fan) == [_MANUAL_FAN_POLICY]
            else None
            for fan in range(self.call("GetNumFans"))
        ]

    def set(self, value: int, saved: Any) -> None:
        self.restore([value] * len(saved))

    def restore(self, saved: Any) -> None:
        for fan, speed in enumerate(saved):
            if speed is None:
                self.call("SetDefaultFanSpeed_v2", fan)
            else:
                self.call("SetFanSpeed_v2", fan, speed)
