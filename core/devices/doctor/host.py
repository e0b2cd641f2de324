"""Checks that need no OpenCL: plugins, folders and sensors. Each one runs in a child."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.metadata import entry_points
from pathlib import Path

import platformdirs

from hashrig import storage
from hashrig.algorithm.registry import Registry
from hashrig.devices.doctor.finding import Finding
from hashrig.devices.hardware.sensors import Sensors
from hashrig.devices.info import DeviceInfo
from hashrig.text import format_bytes

_ROOM_NEEDED = 256 << 20
_SEALED_FILES = (("kernels", "*.bin"), ("datasets", "*.cache"))
_UNITS = {
    "temperature": "{:.0f} C",
    "watts": "{:.0f} W",
    "fan_percent": "fan {:.0f}%",
    "core_mhz": "core {:.0f} MHz",
    "memory_mhz": "memory {:.0f} MHz",
    "power_limit": "limit {:.0f} W",
    "memory_temperature": "memory {:.0f} C",
    "junction_temperature": "junction {:.0f} C",
}


def plugins() -> list[Finding]:
    points = entry_points(group="hashrig")
    for point in points:
        # If a plugin takes the process with it, this is the line that the doctor shows.
        print(f"while loading the plugin '{point.name}' ({point.value})", file=sys.stderr, flush=True)
        Registry([point])
    registry = Registry(points)
    packages = {point.name: point.dist.name for point in points if point.dist}
    findings = []
    for problem in registry.problems:
        package = packages.get(problem.plugin, "PACKAGE")
        fix = f"upgrade it, or remove it with `pip uninstall {package}`"
        fix = "install hashrig again" if package == "hashrig" else fix
        findings.append(Finding(f"plugin {problem.plugin}", "failed", problem.reason, fix))
    if not registry.algorithms:
        return [*findings, Finding("plugins", "failed", "there is no algorithm", "install hashrig again")]
    return [Finding("plugins", "ok", ", ".join(registry.algorithms)), *findings]


def folders() -> list[Finding]:
    cache, state = platformdirs.user_cache_path, platformdirs.user_state_path
    return [
        _folder("cache", storage.cache_dir("kernels"), cache("hashrig", appauthor=False)),
        _folder("state", storage.state_dir("build-logs"), state("hashrig", appauthor=False)),
        *_damaged_files(),
    ]


def _folder(name: str, used: Path, default: Path) -> Finding:
    check, variable = f"{name} folder", f"HASHRIG_{name.upper()}_DIR"
    usual = Path(os.environ.get(variable) or default)
    elsewhere = f"or set {variable} to another folder"
    try:
        with tempfile.TemporaryFile(dir=used, buffering=0) as file:
            file.write(bytes(4096))
        free = shutil.disk_usage(used).free
    except OSError as error:
        detail = f"{used} cannot be written: {error.strerror}"
        return Finding(check, "failed", detail, f"make room or make it writable, {elsewhere}")
    if used.parent != usual:
        detail = f"{usual} cannot be written, so {used.parent} is used, which a reboot may empty"
        return Finding(check, "warning", detail, f"make it writable for this user, {elsewhere}")
    if free < _ROOM_NEEDED:
        return Finding(
            check, "warning", f"{usual} has only {format_bytes(free)} free", f"make room, {elsewhere}"
        )
    return Finding(check, "ok", f"{usual}, {format_bytes(free)} free")


def _damaged_files() -> Iterator[Finding]:
    for name, pattern in _SEALED_FILES:
        for file in sorted(storage.cache_dir(name).glob(pattern)):
            if storage.read_sealed(file) is None:
                fix = "it is built again when it is needed; if this keeps happening, check the disk"
                yield Finding("cache folder", "warning", f"{file} is damaged", fix)


def sensors(cards: Sequence[DeviceInfo]) -> list[Finding]:
    reader = Sensors()
    return [_sensors_of(card, reader) for card in cards]


def _sensors_of(card: DeviceInfo, reader: Sensors) -> Finding:
    check, reading = f"sensors {card.index}", reader.read(card.pci)
    if reading.temperature is not None:
        shown = (_UNITS[name].format(value) for name, value in asdict(reading).items() if value is not None)
        lacking = [part for part in ("memory", "junction") if getattr(reading, f"{part}_temperature") is None]
        note = f"; it gives no {' or '.join(lacking)} temperature" if lacking else ""
        return Finding(check, "ok", ", ".join(shown) + note)
    if card.pci is None:
        fix = "its OpenCL driver gives no PCI address to find the sensors by; a newer driver may"
    elif card.limits.vendor == "nvidia":
        fix = (
            f"make `nvidia-smi` work ({reader.nvml_problem or 'NVML does not report it'}); "
            "in a container, add 'utility' to NVIDIA_DRIVER_CAPABILITIES"
        )
    else:
        fix = "these sensors come from Linux's hwmon: use a newer kernel, and in a container mount /sys"
    return Finding(
        check, "warning", f"{card.name} reports no temperature, so the heat limit cannot protect it", fix
    )
