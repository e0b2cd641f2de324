"""Finds the rig's devices without blocking the loop, from a child that ends with the supervisor."""

from hashrig.devices.info import Survey
from hashrig.devices.survey import LONGEST
from hashrig.mining.children import Child, Silent


async def find_devices() -> Survey:
    surveyor = await Child.start("hashrig.mining.processes.surveyor")
    try:
        surveyor.patience = LONGEST
        async for found in surveyor.messages():
            if isinstance(found, Survey):
                return found
    except Silent as silence:
        return Survey((), (f"an OpenCL driver hangs: {silence}",))
    finally:
        ending = await surveyor.end()
    return Survey((), (f"an OpenCL driver crashed ({ending})",))
