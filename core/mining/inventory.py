"""Compares the devices that were found with those that the config counts on."""

from dataclasses import dataclass

from hashrig.config import Config, DeviceSettings
from hashrig.config.selection import absent_entries, asks_for_cpu, select_present
from hashrig.devices.info import DeviceInfo, DeviceList
from hashrig.text import counted, printable

LOOK_AGAIN_SECONDS = 60.0
"""While cards are missing, the devices are listed again this often, in case their driver was only late."""


@dataclass(frozen=True)
class Inventory:
    gpus: int = 0
    """Integrated ones are not counted, since one of them would hide the loss of a card."""
    missing: str = ""
    """Which cards are missing, if any are."""
    cpu_fallback: bool = False
    """Whether a CPU mines that the config does not ask for."""


def take_inventory(
    config: Config, found: DeviceList
) -> tuple[Inventory, list[tuple[DeviceInfo, DeviceSettings]]]:
    """Also returns the devices that mine."""
    selected = select_present(config, found.devices)
    gpus = sum(device.kind == "gpu" and not device.integrated for device in found.devices)
    missing = [
        f"'{printable(entry.select)}' matches no device"
        for entry in absent_entries(config, found.devices)
        if entry.enabled is not False
    ]
    if gpus < config.expected_cards:
        missing.insert(0, f"found {gpus} of {counted(config.expected_cards, 'expected card')}")
    if not found.devices:
        missing.append("there is no OpenCL device at all")
    fallback = any(device.kind == "cpu" and not asks_for_cpu(settings) for device, settings in selected)
    return Inventory(gpus, "; ".join([*missing, *found.problems] if missing else []), fallback), selected
