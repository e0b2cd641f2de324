"""Temperature, power, fan and clocks of a card, by PCI address. Only reads, and loads no OpenCL driver."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from hashrig.devices.hardware.hwmon import Hwmon
from hashrig.devices.hardware.nvml import Nvml

_PCI = re.compile(r"(?:([0-9a-f]{1,8}):)?([0-9a-f]{2}:[0-9a-f]{2}\.[0-7])")

# A sleeping or failed card answers with nonsense, such as 511 degrees, which must not pause it.
_PLAUSIBLE = {
    "temperature": (-50, 200),
    "watts": (0, 5000),
    "fan_percent": (0, 200),
    "core_mhz": (0, 50_000),
    "memory_mhz": (0, 50_000),
    "power_limit": (1, 5000),
    # A card that lacks one of these two sensors may answer 0.
    "memory_temperature": (1, 200),
    "junction_temperature": (1, 200),
}


@dataclass(frozen=True)
class Reading:
    """None stands for what the card does not report."""

    temperature: float | None = None
    """Degrees Celsius."""
    watts: float | None = None
    fan_percent: float | None = None
    core_mhz: float | None = None
    memory_mhz: float | None = None
    power_limit: float | None = None
    """Watts."""
    memory_temperature: float | None = None
    junction_temperature: float | None = None
    """The hottest spot of the chip."""


def pci_folder() -> Path:
    """Where Linux has a folder for each PCI address. HASHRIG_SYSFS stands in for /sys."""
    return Path(os.environ.get("HASHRIG_SYSFS") or "/sys") / "bus" / "pci" / "devices"


class Sensors:
    """Reuse one object: some Intel cards only count energy, so their watts need a second reading."""

    def __init__(self) -> None:
        self._nvml = Nvml()
        self._hwmon = Hwmon(pci_folder())

    @property
    def nvml_problem(self) -> str | None:
        """Why NVML did not start, once a reading has asked for it."""
        return self._nvml.problem

    def read(self, pci: str | None) -> Reading:
        """Never raises. A hung driver can block it, so an event loop should call it on a daemon thread."""
        found = _PCI.fullmatch((pci or "").lower())
        if found is None:
            return Reading()
        address = f"{int(found[1] or '0', 16):04x}:{found[2]}"
        return Reading(**_plausible(self._hwmon.read(address)) | _plausible(self._nvml.read(address)))


def _plausible(values: dict[str, float | None]) -> dict[str, float]:
    return {
        name: value
        for name, (low, high) in _PLAUSIBLE.items()
        if (value := values.get(name)) is not None and low <= value <= high
    }
