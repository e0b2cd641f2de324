"""Which devices mine, and with which settings."""

import re
from collections.abc import Sequence
from enum import IntEnum
from fnmatch import fnmatchcase
from typing import Protocol, TypeVar

from hashrig.config.device import DeviceEntry, DeviceSettings
from hashrig.config.model import Config
from hashrig.text import printable

_PCI = re.compile(r"(?:pci[:@-]?)?(?:([0-9a-f]{1,8}):)?([0-9a-f]{1,2}):([0-9a-f]{1,2})(?:\.([0-7]))?")


class Selectable(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def index(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def pci(self) -> str | None: ...
    @property
    def integrated(self) -> bool: ...
    @property
    def platform(self) -> str: ...


_Device = TypeVar("_Device", bound=Selectable)


class _Match(IntEnum):
    """How narrowly a selector names a device. The narrower entry wins."""

    NONE = 0
    ALL = 1
    KIND = 2
    INTEGRATED = 3
    NAME = 4
    ONE = 5


def select_devices(config: Config, devices: Sequence[_Device]) -> list[tuple[_Device, DeviceSettings]]:
    """Raises ConfigError if an entry matches nothing, or the entries leave no device. No devices give []."""
    if not devices:
        return []
    _require_matches(config, devices)
    picking = any(entry.bare for entry in config.devices)
    usual_kind = "gpu" if any(device.kind == "gpu" for device in devices) else "cpu"
    chosen = []
    for device in devices:
        matches = [(match, entry) for entry in config.devices if (match := _match(entry.select, device))]
        matches.sort(key=lambda pair: pair[0])
        if _mines(matches, device.kind == usual_kind, picking):
            named = any(match == _Match.ONE for match, _ in matches)
            chosen.append((device, _settings(config, [entry for _, entry in matches]), named))
    if config.devices and not chosen:
        raise config.source.error([(("devices",), "leaves no device to mine on; enable at least one")])
    # Two CPU runtimes share one processor, so one is used: that of a device named outright, or the first.
    processors = [(device, named) for device, _, named in chosen if device.kind == "cpu"]
    runtime = max(processors, key=lambda pair: pair[1])[0].platform if processors else None
    return [
        (device, settings)
        for device, settings, named in chosen
        if named or device.kind != "cpu" or device.platform == runtime
    ]


def _require_matches(config: Config, devices: Sequence[Selectable]) -> None:
    present = ", ".join(
        f"{device.index} ({printable(device.id)}, {printable(device.name)})" for device in devices
    )
    problems = [
        (("devices", i, "select"), f"'{printable(entry.select)}' matches no device; this rig has {present}")
        for i, entry in enumerate(config.devices)
        if not entry.optional and not any(_match(entry.select, device) for device in devices)
    ]
    if problems:
        raise config.source.error(problems)


def _match(selector: str, device: Selectable) -> _Match:
    word, name = selector.lower(), device.name.strip().lower()
    groups = {
        "all": _Match.ALL,
        "gpu": _Match.KIND if device.kind == "gpu" else _Match.NONE,
        "cpu": _Match.KIND if device.kind == "cpu" else _Match.NONE,
        "integrated": _Match.INTEGRATED if device.kind == "gpu" and device.integrated else _Match.NONE,
    }
    if word in groups:
        return groups[word]
    if word.isascii() and word.isdigit():
        return _Match.ONE if int(word) == device.index else _Match.NONE
    if word == device.id.lower() or (_pci(word) and _pci(word) == _pci(device.pci or "")):
        return _Match.ONE
    return _Match.NAME if word == name or fnmatchcase(name, word) else _Match.NONE


def _pci(text: str) -> tuple[int, ...] | None:
    """lspci leaves the domain out, and nvidia-smi gives it eight digits."""
    found = _PCI.fullmatch(text.lower())
    return tuple(int(part or "0", 16) for part in found.groups()) if found else None


def _mines(matches: list[tuple[_Match, DeviceEntry]], usual: bool, picking: bool) -> bool:
    """`matches` run from the widest to the narrowest. `usual` is whether the device mines with no entries."""
    mines = usual and not picking
    decided_at = _Match.NONE
    for match, entry in matches:
        if entry.enabled is not None:
            mines, decided_at = entry.enabled, match
        elif match > decided_at and _asks_for(match, entry, usual, picking):
            mines = True
    return mines


def _asks_for(match: _Match, entry: DeviceEntry, usual: bool, picking: bool) -> bool:
    """Whether an entry with no `enabled` turns a device on. `all` and name patterns skip an idle CPU."""
    if match in (_Match.ALL, _Match.NAME) and not usual:
        return False
    return entry.bare or match >= _Match.NAME or not (picking or usual)


def _settings(config: Config, entries: list[DeviceEntry]) -> DeviceSettings:
    algorithm, batch_time = None, config.mining.batch_time
    for entry in entries:
        algorithm, batch_time = entry.algorithm or algorithm, entry.batch_time or batch_time
    return DeviceSettings(algorithm, batch_time, tuple(entries))
