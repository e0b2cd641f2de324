"""Runs hashrig with PoCL's devices posing as the cards that the file $CARDS names.

The rest stay CPUs, and one that is named "-" is hidden.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

from hashrig.cli.main import main
from hashrig.devices.discovery import survey
from hashrig.mining import inventory
from tests.devices.hardware import amd, nvidia

_ADDRESSES = {"nvidia": nvidia.PCI, "amd": amd.PCI}
_find_devices = survey.find_devices


def _vendors():
    return Path(os.environ["CARDS"]).read_text().split()


async def find_cards():
    found = await _find_devices()
    devices = list(found.devices)
    for index, vendor in enumerate(_vendors()):
        device, devices[index] = devices[index], None
        if vendor == "-":
            continue
        limits = replace(device.limits, vendor=vendor)
        devices[index] = replace(device, kind="gpu", name=vendor, pci=_ADDRESSES[vendor], limits=limits)
    return replace(found, devices=tuple(filter(None, devices)))


if __name__ == "__main__":
    survey.find_devices, inventory.LOOK_AGAIN_SECONDS = find_cards, 4
    del sys.argv[1 : sys.argv.index("hashrig") + 1]
    main()
