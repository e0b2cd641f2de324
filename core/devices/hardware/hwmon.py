"""Sensors that Linux publishes as files: amdgpu, radeon, i915, xe and nouveau."""

import contextlib
import time
from pathlib import Path


class Hwmon:
    def __init__(self, cards: Path) -> None:
        self._cards = cards
        self._energy: dict[str, tuple[float, float]] = {}

    def read(self, pci: str) -> dict[str, float | None]:
        card = self._cards / pci

        def sensor(*names: str, per_unit: float = 1) -> float | None:
            value = _first_number(card, *(f"hwmon/hwmon*/{name}" for name in names))
            return None if value is None else value / per_unit

        watts = sensor("power1_average", "power1_input", per_unit=1e6)
        if watts is None:
            watts = self._watts_since_last_time(pci, sensor("energy1_input", "energy2_input", per_unit=1e6))
        fan = _percent(sensor("pwm1"), sensor("pwm1_max") or 255)
        core = sensor("freq1_input", per_unit=1e6)
        if core is None:
            core = _first_number(card, "drm/card*/gt_act_freq_mhz", "tile0/gt0/freq0/act_freq")
        return {
            # amdgpu's first sensor is the chip's edge. xe has no first one, and its second is the package.
            "temperature": sensor("temp1_input", "temp2_input", per_unit=1e3),
            "watts": watts,
            "fan_percent": _percent(sensor("fan1_input"), sensor("fan1_max")) if fan is None else fan,
            "core_mhz": core,
            "memory_mhz": sensor("freq2_input", per_unit=1e6),
            "power_limit": sensor("power1_cap", "power1_max", "power2_max", per_unit=1e6),
            "memory_temperature": _labelled_temperature(card, b"mem", b"vram"),
            "junction_temperature": _labelled_temperature(card, b"junction"),
        }

    def _watts_since_last_time(self, pci: str, joules: float | None) -> float | None:
        if joules is None:
            return None
        now = time.monotonic()
        then, before = self._energy.get(pci, (now, joules))
        self._energy[pci] = now, joules
        return (joules - before) / (now - then) if now > then else None


def _labelled_temperature(card: Path, *labels: bytes) -> float | None:
    """Drivers number these sensors differently. amdgpu calls the memory's "mem", and xe "vram"."""
    with contextlib.suppress(OSError):
        for file in card.glob("hwmon/hwmon*/temp*_label"):
            if file.read_bytes().strip() in labels:
                value = _first_number(file.parent, file.name.replace("label", "input"))
                return value and value / 1000
    return None


def _percent(value: float | None, full: float | None) -> float | None:
    return 100 * value / full if value is not None and full else None


def _first_number(folder: Path, *patterns: str) -> float | None:
    """A file that is there can still fail to read, while the card sleeps or resets."""
    for pattern in patterns:
        try:
            for file in sorted(folder.glob(pattern)):
                return float(int(file.read_bytes()))
        except (OSError, ValueError, OverflowError):
            continue
    return None
