"""`hashrig devices`: what this rig can mine on."""

from dataclasses import asdict

from hashrig.cli.flags import JsonFlag
from hashrig.cli.output import print_json, print_table, say
from hashrig.errors import HashrigError
from hashrig.text import format_bytes


def devices(as_json: JsonFlag = False) -> None:
    """List the OpenCL devices, and which of them mine when the config names none."""
    from hashrig.cli.device_choice import NO_DEVICE, selected
    from hashrig.devices.discovery.survey import survey

    found = survey()
    usual = selected(found.devices)
    if as_json:
        listed = [{**asdict(device), "default": device in usual} for device in found.devices]
        print_json({"devices": listed, "problems": found.problems})
    elif found.devices:
        print_table(
            ["Index", "Id", "Name", "Kind", "Memory", "Units", "Platform", "Driver", "Default"],
            (
                [
                    device.index,
                    device.id,
                    device.name,
                    "integrated" if device.integrated else device.kind,
                    format_bytes(device.total_memory),
                    device.limits.compute_units,
                    device.platform,
                    device.driver,
                    "yes" if device in usual else "no",
                ]
                for device in found.devices
            ),
        )
    for problem in found.problems:
        say(f"warning: {problem}")
    if not found.devices:
        raise HashrigError(NO_DEVICE)
