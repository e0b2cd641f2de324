"""Finds and picks devices for the commands that have no config file."""

from collections.abc import Sequence

from pydantic import ValidationError

from hashrig import storage
from hashrig.cli.output import say
from hashrig.config import Config, ConfigError, DeviceEntry, select_devices
from hashrig.devices.discovery.survey import survey
from hashrig.devices.info import INSTALL_ADVICE, DeviceInfo
from hashrig.errors import HashrigError
from hashrig.text import printable

NO_DEVICE = f"no OpenCL device was found; {INSTALL_ADVICE}"


def selected(devices: Sequence[DeviceInfo], selectors: Sequence[str] = ()) -> list[DeviceInfo]:
    """Those that `hashrig run` would use with these selectors as its `devices`."""
    try:
        entries = tuple(DeviceEntry(select=selector) for selector in selectors)
        return [device for device, _ in select_devices(Config.model_construct(devices=entries), devices)]
    except (ConfigError, ValidationError):
        if len(selectors) > 1:
            for selector in selectors:
                selected(devices, [selector])
        present = ", ".join(f"{device.index} ({device.id}, {device.name})" for device in devices)
        raise HashrigError(
            f"--device '{printable(' '.join(selectors))}' picks no device; this rig has {present}"
        ) from None


def find_devices() -> Sequence[DeviceInfo]:
    found = survey()
    storage.probe_folders()
    for problem in (*found.problems, *storage.new_warnings()):
        say(f"warning: {problem}")
    if not found.devices:
        raise HashrigError(NO_DEVICE)
    return found.devices


def choose_devices(selectors: Sequence[str] | None) -> list[DeviceInfo]:
    return selected(find_devices(), selectors or ())
