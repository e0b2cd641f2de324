"""`hashrig devices`: what this rig can mine on."""

from dataclasses import asdict

import typer

from hashrig.cli.output import JsonFlag, print_json, print_table
from hashrig.errors import HashrigError
from hashrig.text import format_bytes


def devices(as_json: JsonFlag = False) -> None:
    """List the OpenCL devices, and which of them mine when the config names none."""
    from hashrig.cli.rig import NO_DEVICE, say, selected
    from hashrig.devices.survey import survey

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


def register(app: typer.Typer) -> None:
    app.command()(devices)
