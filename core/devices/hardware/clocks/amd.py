"""The settings of an AMD card, through the files of Linux's amdgpu driver."""

import errno
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hashrig.devices.hardware.clocks.control import NO_RIGHT, UNSUPPORTED, Control, Refusal
from hashrig.devices.hardware.sensors import pci_folder

MANUAL_LEVEL = "performance_level"
"""The control that must be set for as long as any clock is."""

_OVERDRIVE = "pp_od_clk_voltage"
_FAN_CURVE = "gpu_od/fan_ctrl/fan_curve"
_NO_OVERDRIVE = "amdgpu's overdrive is off; boot with amdgpu.ppfeaturemask=0xffffffff"
_FULL_PWM, _MANUAL_PWM = 255, 1


def controls(pci: str) -> dict[str, Control]:
    files = _Files(pci_folder() / pci)
    return {
        "power_limit": _PowerLimit(files),
        "fan": _FanCurve(files) if files.find(_FAN_CURVE) else _PwmFan(files),
        MANUAL_LEVEL: _ManualLevel(files),
        "core_clock": _TopClock(files, "SCLK", "s"),
        "memory_clock": _TopClock(files, "MCLK", "m"),
        "core_offset": _CoreOffset(files),
    }


@dataclass
class _Files:
    card: Path

    def find(self, pattern: str) -> Path | None:
        return min(self.card.glob(pattern), default=None)

    def read(self, pattern: str) -> str:
        try:
            return self._path(pattern).read_text(errors="replace").replace("\0", "").strip()
        except OSError as error:
            raise _refusal(error) from None

    def number(self, name: str) -> int:
        return int(self.read(f"hwmon/hwmon*/{name}"))

    def write(self, pattern: str, *commands: object) -> None:
        """The driver takes one command from each write, and refuses it with that write's error."""
        try:
            for command in commands:
                with self._path(pattern).open("r+b", buffering=0) as file:
                    file.write(f"{command}\n".encode())
        except OSError as error:
            raise _refusal(error) from None

    def table(self, name: str) -> dict[str, list[list[int]]]:
        """The numbers in each line of each `OD_X:` section. A line of OD_RANGE is a section by its label."""
        if name == _OVERDRIVE and self.card.is_dir() and not (self.find(name) and self.read(name)):
            raise Refusal(_NO_OVERDRIVE)
        sections: dict[str, list[list[int]]] = {}
        section = ""
        for line in map(str.strip, self.read(name).splitlines()):
            if line.endswith(":"):
                section = line[:-1]
            elif numbers := [int(number) for number in re.findall(r"-?\d+", line)]:
                sections.setdefault(line.split(":")[0] if section == "OD_RANGE" else section, []).append(
                    numbers
                )
        return sections

    def range(self, name: str, label: str) -> tuple[int, int]:
        low, high = self.table(name).get(label, [[0, 0]])[0][-2:]
        if low == high:
            raise Refusal(UNSUPPORTED)
        return low, high

    def _path(self, pattern: str) -> Path:
        if found := self.find(pattern):
            return found
        raise Refusal(UNSUPPORTED) if self.card.is_dir() else Refusal("the card is not in /sys", "temporary")


def _refusal(error: OSError) -> Refusal:
    """amdgpu answers EPERM or EBUSY while a card resets. A missing right is EACCES, or EROFS in a sandbox."""
    if error.errno in (errno.EACCES, errno.EROFS):
        return Refusal(NO_RIGHT, "no right")
    if error.errno == errno.EINVAL:
        return Refusal("the driver refuses the value")
    if error.errno == errno.EOPNOTSUPP:
        return Refusal(UNSUPPORTED)
    return Refusal(f"amdgpu says: {error.strerror}", "temporary")


@dataclass
class _PowerLimit:
    files: _Files

    def limits(self) -> tuple[float, float]:
        return self.files.number("power1_cap_min") / 1e6, self.files.number("power1_cap_max") / 1e6

    def save(self) -> Any:
        return self.files.number("power1_cap")

    def set(self, value: int, saved: Any) -> None:
        self.restore(value * 1_000_000)

    def restore(self, saved: Any) -> None:
        self.files.write("hwmon/hwmon*/power1_cap", saved)


@dataclass
class _ManualLevel:
    files: _Files

    def limits(self) -> tuple[float, float]:
        return 1, 1

    def save(self) -> Any:
        return self.files.read("power_dpm_force_performance_level")

    def set(self, value: int, saved: Any) -> None:
        self.restore("manual")

    def restore(self, saved: Any) -> None:
        self.files.write("power_dpm_force_performance_level", saved)


@dataclass
class _TopClock:
    """Sets the highest level of a clock, and lowers any level that would be above it.

    A level is [index, MHz], followed up to Vega 10 by its voltage, which is kept.
    """

    files: _Files
    clock: str
    command: str

    def limits(self) -> tuple[float, float]:
        return self.files.range(_OVERDRIVE, self.clock)

    def save(self) -> Any:
        if levels := self.files.table(_OVERDRIVE).get(f"OD_{self.clock}"):
            return levels
        raise Refusal(UNSUPPORTED)

    def set(self, value: int, saved: Any) -> None:
        top = saved[-1][0]
        self.restore([[i, value if i == top else min(mhz, value), *voltage] for i, mhz, *voltage in saved])

    def restore(self, saved: Any) -> None:
        """Only levels that differ are written, since a card's idle level may lie below its own range."""
        present = self.save()
        changed = [level for level in saved if level not in present]
        if saved[-1] > present[-1]:
            changed.reverse()
        self.files.write(_OVERDRIVE, *(" ".join(map(str, [self.command, *level])) for level in changed), "c")


@dataclass
class _CoreOffset:
    """RDNA 4 has this in place of core levels."""

    files: _Files

    def limits(self) -> tuple[float, float]:
        return self.files.range(_OVERDRIVE, "SCLK_OFFSET")

    def save(self) -> Any:
        match self.files.table(_OVERDRIVE).get("OD_SCLK_OFFSET"):
            case [[offset]]:
                return offset
        raise Refusal("it needs a newer Linux kernel")

    def set(self, value: int, saved: Any) -> None:
        self.restore(value)

    def restore(self, saved: Any) -> None:
        self.files.write(_OVERDRIVE, f"s {saved}", "c")


@dataclass
class _PwmFan:
    files: _Files

    def limits(self) -> tuple[float, float]:
        self.save()
        return 0, 100

    def save(self) -> Any:
        return [self.files.number("pwm1_enable"), self.files.number("pwm1")]

    def set(self, value: int, saved: Any) -> None:
        self.restore([_MANUAL_PWM, round(value * _FULL_PWM / 100)])

    def restore(self, saved: Any) -> None:
        mode, pwm = saved
        self.files.write("hwmon/hwmon*/pwm1_enable", mode)
        if mode == _MANUAL_PWM:
            self.files.write("hwmon/hwmon*/pwm1", pwm)


@dataclass
class _FanCurve:
    """From RDNA 3 on, a fixed speed is a flat curve. A point is [index, degrees, percent]."""

    files: _Files

    def limits(self) -> tuple[float, float]:
        return self.files.range(_FAN_CURVE, "FAN_CURVE(fan speed)")

    def save(self) -> Any:
        return self.files.table(_FAN_CURVE)["OD_FAN_CURVE"]

    def set(self, value: int, saved: Any) -> None:
        cold, hot = self.files.range(_FAN_CURVE, "FAN_CURVE(hotspot temp)")
        self.restore([[i, cold + (hot - cold) * i // len(saved), value] for i in range(len(saved))])

    def restore(self, saved: Any) -> None:
        """The firmware's own curve reads as zeros, which cannot be written."""
        points = [" ".join(map(str, point)) for point in saved if any(point[1:])]
        self.files.write(_FAN_CURVE, *points or ["r"], "c")
