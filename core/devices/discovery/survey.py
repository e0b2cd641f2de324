"""Lists the devices from a child process, and sets aside a driver that crashes or hangs there."""

import asyncio
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from hashrig.devices.discovery import icd, lowering
from hashrig.devices.info import DeviceList, DriverProblem
from hashrig.process.calls import ChildFailed, blocking, call_once
from hashrig.text import printable

TIMEOUT = 60.0


def survey(timeout: float = TIMEOUT) -> DeviceList:
    """The blocking form of `find_devices`."""
    return blocking(find_devices(timeout))


async def find_devices(timeout: float = TIMEOUT) -> DeviceList:
    """Try all drivers together. If that fails, try each alone, and then the healthy ones together."""
    lowering.requested()  # In the child, a mistake there would look like a broken driver.
    try:
        found = await call_once(partial(_discover, every_driver=True), timeout)
    except ChildFailed as failure:
        return await _without_broken_drivers(f"an OpenCL driver {printable(failure, 600)}", timeout)
    icd.set_aside(())
    return found


async def _without_broken_drivers(complaint: str, timeout: float) -> DeviceList:
    files = icd.icd_files()
    faults = await asyncio.gather(*(_fault(file.absolute(), timeout) for file in files))
    broken = {file: fault for file, fault in zip(files, faults, strict=True) if fault}
    problems = [f"the driver {printable(file)} {fault}" for file, fault in broken.items()]
    try:
        icd.set_aside(broken)
        found = await call_once(partial(_discover, every_driver=False), timeout)
    except ChildFailed:
        return DeviceList((), tuple(map(DriverProblem, problems or [complaint])))
    except OSError as error:
        problems.append(f"it could not be set aside: {printable(error)}")
        return DeviceList((), tuple(map(DriverProblem, problems)))
    left_out = (DriverProblem(f"{problem}; it is left out") for problem in problems)
    return replace(found, problems=(*left_out, *found.problems))


async def _fault(file: Path, timeout: float) -> str | None:
    alone = {"OCL_ICD_VENDORS": str(file), "OCL_ICD_FILENAMES": os.devnull}
    try:
        await call_once(partial(_discover, every_driver=True), timeout, alone)
    except ChildFailed as failure:
        return printable(failure, 600)
    return None


def _discover(every_driver: bool) -> DeviceList:
    from hashrig.devices.discovery.platforms import discover

    return discover(every_driver)[0]
