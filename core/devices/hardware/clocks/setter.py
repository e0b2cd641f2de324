"""Brings one card to the settings that are wanted, and back to those that it had."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from hashrig.config.sections.clocks import CLOCK_KEYS
from hashrig.devices.hardware.clocks import amd, nvidia
from hashrig.devices.hardware.clocks.control import Control, Refusal
from hashrig.devices.hardware.clocks.fan_target import FanTarget
from hashrig.devices.hardware.clocks.saved import SavedSettings
from hashrig.devices.hardware.sensors import Sensors
from hashrig.errors import describe_error

_TARGET = "target_temperature"
_OFFSETS = ("core_offset", "memory_offset")
_ORDER = ("power_limit", "fan", _TARGET, amd.MANUAL_LEVEL, *CLOCK_KEYS)
"""Settings are made in this order and undone in reverse, since an offset may be stable only under a lock."""
_UNITS = {"power_limit": " W", "fan": "%"}


@dataclass
class Outcome:
    applied: dict[str, int] = field(default_factory=dict)
    refused: dict[str, Refusal] = field(default_factory=dict)
    restored: list[str] = field(default_factory=list)
    not_restored: dict[str, Refusal] = field(default_factory=dict)

    @property
    def repeat(self) -> bool:
        """Whether `apply` should be called again soon, though nothing else is wanted."""
        refusals = [*self.refused.values(), *self.not_restored.values()]
        return _TARGET in self.applied or any(refusal.kind == "temporary" for refusal in refusals)


class ClockSetter:
    """Calls must not overlap. Until a setting is wanted, it only undoes what a killed process left."""

    def __init__(self, pci: str | None, vendor: str) -> None:
        self._pci, self._vendor = pci, vendor
        self._controls: dict[str, Control] = {}
        self._file: SavedSettings | None = None
        self._before: dict[str, Any] = {}
        self._applied: dict[str, int] = {}
        self._hopeless: dict[tuple[str, int], Refusal] = {}

    def apply(self, wanted: Mapping[str, int], for_dataset: bool = False) -> Outcome:
        """Never raises. A dataset is built with no memory overclock, since one wrong bit would stay in it."""
        outcome, wanted = Outcome(), dict(wanted)
        if for_dataset:
            wanted.pop("memory_clock" if self._vendor == "amd" else "memory_offset", None)
        try:
            with _as_refusal():
                self._open(needed=bool(wanted))
        except Refusal as refusal:
            return Outcome(refused=dict.fromkeys(wanted, refusal))
        usable = {name: value for name, value in wanted.items() if self._accepts(name, value, outcome)}
        if self._vendor == "amd" and usable.keys() & CLOCK_KEYS:
            usable[amd.MANUAL_LEVEL] = 1
        for name in reversed(_ORDER):
            if name not in usable or (name in _OFFSETS and self._applied.get(name) != usable[name]):
                self._restore(name, outcome)
        for name in _ORDER:
            if name in usable and (name == _TARGET or self._applied.get(name) != usable[name]):
                self._set(name, usable[name], outcome)
        if not self._applied.keys() & CLOCK_KEYS:
            self._restore(amd.MANUAL_LEVEL, outcome)
        if self._file and not self._before:
            self._file.unlock()
            self._file = None
        outcome.applied = {name: value for name, value in self._applied.items() if name in wanted}
        outcome.refused.pop(amd.MANUAL_LEVEL, None)
        outcome.restored = [name for name in outcome.restored if name not in {*wanted, amd.MANUAL_LEVEL}]
        return outcome

    def _open(self, needed: bool) -> None:
        if self._file:
            return
        if not (pci := self._pci) or self._vendor not in ("nvidia", "amd"):
            raise Refusal("only NVIDIA and AMD cards whose driver gives their PCI address can be set")
        file = SavedSettings(pci)
        if not (needed or file.exist()):
            return
        if not self._controls:
            sensors, found = Sensors(), (amd if self._vendor == "amd" else nvidia).controls(pci)
            self._controls = found | {_TARGET: FanTarget(found["fan"], lambda: sensors.read(pci).temperature)}
        self._before, self._file = file.lock(), file

    def _accepts(self, name: str, value: int, outcome: Outcome) -> bool:
        if known := self._hopeless.get((name, value)):
            outcome.refused[name] = known
        elif self._applied.get(name) != value:
            with self._noting_refusal(name, value, outcome):
                if name not in self._controls:
                    raise Refusal("AMD cards have no memory offset; give the whole memory_clock")
                low, high = self._controls[name].limits()
                if not low <= value <= high:
                    unit = _UNITS.get(name, " MHz")
                    raise Refusal(f"{value}{unit} is outside the card's range of {low:g} to {high:g}{unit}")
        return name not in outcome.refused

    def _set(self, name: str, value: int, outcome: Outcome) -> None:
        assert self._file
        control, untouched = self._controls[name], name not in self._before
        with self._noting_refusal(name, value, outcome):
            if untouched:
                before = self._before | {name: control.save()}
                self._file.write(before)
                self._before = before
            control.set(value, self._before[name])
            self._applied[name] = value
        if refusal := outcome.refused.get(name):
            # Half of it may have been done, and another algorithm's value must not stay.
            self._restore(name, Outcome() if untouched else outcome)
            if untouched and refusal.kind != "temporary":
                self._forget(name)

    def _restore(self, name: str, outcome: Outcome) -> None:
        if name not in self._before:
            return
        self._applied.pop(name, None)
        try:
            with _as_refusal():
                self._controls[name].restore(self._before[name])
        except Refusal as refusal:
            outcome.not_restored[name] = refusal
        else:
            outcome.restored.append(name)
            self._forget(name)

    def _forget(self, name: str) -> None:
        assert self._file
        if name in self._before:
            del self._before[name]
            with contextlib.suppress(Refusal):
                self._file.write(self._before)

    @contextlib.contextmanager
    def _noting_refusal(self, name: str, value: int, outcome: Outcome) -> Iterator[None]:
        try:
            with _as_refusal():
                yield
        except Refusal as refusal:
            outcome.refused[name] = refusal
            if refusal.kind != "temporary":
                self._hopeless[name, value] = refusal


def by_reason(refusals: Mapping[str, Refusal]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name, refusal in refusals.items():
        names[str(refusal)].append(name)
    return names


@contextlib.contextmanager
def _as_refusal() -> Iterator[None]:
    """A driver's answer that cannot be understood must cost only that setting."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        raise Refusal(f"the driver's answer is not understood ({describe_error(error)})") from None
