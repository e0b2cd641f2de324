"""Which devices mine, and with which settings."""

import re
from collections.abc import Sequence
from enum import IntEnum
from fnmatch import fnmatchcase
from typing import Protocol, TypeVar

from hashrig.config.model import Config
from hashrig.config.sections.device import DeviceEntry, DeviceSettings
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
    chosen = select_present(config, devices)
    if config.devices and not chosen:
        raise config.source.error([(("devices",), "leaves no device to mine on; enable at least one")])
    return chosen


def select_present(config: Config, devices: Sequence[_Device]) -> list[tuple[_Device, DeviceSettings]]:
    """Like `select_devices`, but an entry may match nothing, and so may all of them."""
    only_listed = any(entry.only_selects for entry in config.devices)
    default_kind = "gpu" if any(device.kind == "gpu" for device in devices) else "cpu"
    chosen = []
    for device in devices:
        matches = [(match, entry) for entry in config.devices if (match := _match(entry.select, device))]
        matches.sort(key=lambda pair: pair[0])
        if _mines(matches, device.kind == default_kind, only_listed):
            named = any(match == _Match.ONE for match, _ in matches)
            chosen.append((device, _settings(config, [entry for _, entry in matches]), named))
    # Two CPU runtimes share one processor, so one is used: that of a device named outright, or the first.
    processors = [(device, named) for device, _, named in chosen if device.kind == "cpu"]
    runtime = max(processors, key=lambda pair: pair[1])[0].platform if processors else None
    return [
        (device, settings)
        for device, settings, named in chosen
        if named or device.kind != "cpu" or device.platform == runtime
    ]


def absent_entries(config: Config, devices: Sequence[Selectable]) -> list[DeviceEntry]:
    return [
        entry
        for entry in config.devices
        if not entry.optional and not any(_match(entry.select, device) for device in devices)
    ]


def asks_for_cpu(settings: DeviceSettings) -> bool:
    """Whether an entry that matches a CPU means it. An index may be that of a card which has been lost."""
    return any(
        not (entry.select.isdigit() or entry.select.lower() in ("all", "*")) for entry in settings.entries
    )


def _require_matches(config: Config, devices: Sequence[Selectable]) -> None:
    present = ", ".join(
        f"{device.index} ({printable(device.id)}, {printable(device.name)})" for device in devices
    )
    absent = absent_entries(config, devices)
    problems = [
        (("devices", i, "select"), f"'{printable(entry.select)}' matches no device; this rig has {present}")
        for i, entry in enumerate(config.devices)
        if entry in absent
    ]
    if problems:
        raise config.source.error(problems)


def _match(selector: str, device: Selectable) -> _Match:
    word, name = (" ".join(text.lower().split()) for text in (selector, device.name))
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


def _mines(matches: list[tuple[_Match, DeviceEntry]], default: bool, only_listed: bool) -> bool:
    """`matches` run from widest to narrowest. `default` is whether the device mines with no entries."""
    mines = default and not only_listed
    decided_at = _Match.NONE
    for match, entry in matches:
        if entry.enabled is not None:
            mines, decided_at = entry.enabled, match
        elif match > decided_at and _asks_for(match, entry, default, only_listed):
            mines = True
    return mines


def _asks_for(match: _Match, entry: DeviceEntry, default: bool, only_listed: bool) -> bool:
    """Whether an entry with no `enabled` turns a device on. `all` and name patterns skip an idle CPU."""
    if match in (_Match.ALL, _Match.NAME) and not default:
        return False
    return entry.only_selects or match >= _Match.NAME or not (only_listed or default)


def _settings(config: Config, entries: list[DeviceEntry]) -> DeviceSettings:
    algorithm, batch_time = None, config.mining.batch_time
    for entry in entries:
        algorithm, batch_time = entry.algorithm or algorithm, entry.batch_time or batch_time
    return DeviceSettings(algorithm, batch_time, tuple(entries))
