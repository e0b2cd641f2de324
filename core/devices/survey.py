"""Lists the devices from a child process, and sets aside a driver that crashes or hangs there."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from hashrig.devices import icd
from hashrig.devices.child import ChildFailed, in_child
from hashrig.devices.info import Survey
from hashrig.text import printable

TIMEOUT = 60.0
LONGEST = 3 * TIMEOUT + 15
"""A survey tries all drivers together, then each alone, then the healthy ones together."""


def survey(timeout: float = TIMEOUT) -> Survey:
    try:
        found = in_child(partial(_discover, every_driver=True), timeout)
    except ChildFailed as failure:
        return _without_broken_drivers(f"an OpenCL driver {failure}", timeout)
    icd.set_aside(())
    return found


def _without_broken_drivers(complaint: str, timeout: float) -> Survey:
    files = icd.icd_files()
    with ThreadPoolExecutor(max(1, len(files))) as threads:
        faults = zip(files, threads.map(partial(_fault, timeout=timeout), files), strict=True)
        broken = {file: fault for file, fault in faults if fault}
    problems = tuple(f"the driver {printable(file)} {fault}" for file, fault in broken.items())
    try:
        icd.set_aside(broken)
        found = in_child(partial(_discover, every_driver=False), timeout)
    except ChildFailed:
        return Survey((), problems or (complaint,))
    except OSError as error:
        return Survey((), (*problems, f"it could not be set aside: {printable(error)}"))
    return replace(found, problems=(*(f"{problem}; it is left out" for problem in problems), *found.problems))


def _fault(file: Path, timeout: float) -> str | None:
    alone = {"OCL_ICD_VENDORS": str(file.absolute()), "OCL_ICD_FILENAMES": os.devnull}
    try:
        in_child(partial(_discover, every_driver=True), timeout, alone)
    except ChildFailed as failure:
        return str(failure)
    return None


def _discover(every_driver: bool) -> Survey:
    from hashrig.devices.discovery import discover

    return discover(every_driver)[0]
