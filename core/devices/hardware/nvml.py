"""Sensors of NVIDIA cards, through the management library that comes with the driver."""

import importlib
import time
from collections.abc import Callable
from typing import Any

from hashrig.text import printable

_RETRY_SECONDS = 60
_HOTTEST_SPOT = 1
"""NVML_TEMPERATURE_GPU_MAX, which only the newest drivers know."""


class Nvml:
    def __init__(self) -> None:
        self.problem: str | None = None
        self._library: Any = None
        self._next_try = 0.0

    def read(self, pci: str) -> dict[str, float | None]:
        nvml = self.started()
        # The handle is looked up each time, since a card that was reset gets a new one.
        card = nvml and _attempt(lambda: nvml.nvmlDeviceGetHandleByPciBusId(pci))
        if not card:
            return {}

        def query(function: str, *arguments: int, per_unit: float = 1) -> float | None:
            value = _attempt(lambda: getattr(nvml, function)(card, *arguments))
            return None if value is None else value / per_unit

        return {
            "temperature": query("nvmlDeviceGetTemperature", nvml.NVML_TEMPERATURE_GPU),
            "watts": query("nvmlDeviceGetPowerUsage", per_unit=1000),
            "fan_percent": query("nvmlDeviceGetFanSpeed"),
            "core_mhz": query("nvmlDeviceGetClockInfo", nvml.NVML_CLOCK_SM),
            "memory_mhz": query("nvmlDeviceGetClockInfo", nvml.NVML_CLOCK_MEM),
            "power_limit": query("nvmlDeviceGetEnforcedPowerLimit", per_unit=1000),
            "memory_temperature": _attempt(lambda: _memory_temperature(nvml, card)),
            "junction_temperature": query("nvmlDeviceGetTemperatureV", _HOTTEST_SPOT),
        }

    def started(self) -> Any:
        """The pynvml module, or None while NVML does not start."""
        if self._library is None and time.monotonic() >= self._next_try:
            try:
                library = importlib.import_module("pynvml")
                library.nvmlInit()
                self._library, self.problem = library, None
            except Exception as error:
                self.problem, self._next_try = printable(error), time.monotonic() + _RETRY_SECONDS
        return self._library


def _memory_temperature(nvml: Any, card: Any) -> float | None:
    (field,) = nvml.nvmlDeviceGetFieldValues(card, [nvml.NVML_FI_DEV_MEMORY_TEMP])
    return float(field.value.uiVal) if field.nvmlReturn == nvml.NVML_SUCCESS else None


def _attempt(call: Callable[[], Any]) -> Any:
    """Each query fails by itself: a data-centre card has no fan, and an old driver lacks some functions."""
    try:
        return call()
    except Exception:
        return None
