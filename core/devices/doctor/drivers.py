"""Checks of the OpenCL drivers: each .icd file alone, what they list together, and cards that none lists."""

import contextlib
import ctypes
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from hashrig.devices.discovery.icd import icd_files
from hashrig.devices.doctor.finding import Finding, Status
from hashrig.devices.hardware.sensors import pci_folder
from hashrig.devices.info import (
    DeviceInfo,
    DeviceList,
    DriverProblem,
    EmptyPlatform,
    ListedTwice,
    NoPlatform,
    Unavailable,
)
from hashrig.errors import HashrigError
from hashrig.process.calls import ChildFailed, in_child

_RENDER_GROUP = "and put this user in the groups render and video"
_INSTALL = {
    "nvidia": "NVIDIA: install the driver with its OpenCL library (Debian: nvidia-opencl-icd), and reboot",
    "amd": "AMD: install ROCm's OpenCL (rocm-opencl-icd), or mesa-opencl-icd with RUSTICL_ENABLE=radeonsi, "
    + _RENDER_GROUP,
    "intel": f"Intel: install intel-opencl-icd, {_RENDER_GROUP}",
}
_INSTALL_ANY = (
    "install your card's driver with OpenCL (NVIDIA: the driver itself; "
    "AMD: rocm-opencl-icd or mesa-opencl-icd; Intel: intel-opencl-icd)"
    if sys.platform == "linux"
    else "install the current graphics driver from the card's maker"
)
_PCI_VENDORS = {"0x10de": "nvidia", "0x1002": "amd", "0x8086": "intel"}
_DISPLAY_CLASS = "0x03"
_REINSTALL = "reboot if the driver was just updated; otherwise install it again"
_ADVICE: dict[type[DriverProblem], tuple[Status, str]] = {
    DriverProblem: ("failed", _REINSTALL),
    NoPlatform: ("failed", f"{_INSTALL_ANY}, or pocl-opencl-icd to use the CPU"),
    ListedTwice: ("warning", "nothing is lost; to silence this, remove one of the two drivers or .icd files"),
    EmptyPlatform: ("warning", f"harmless if the rig has no such card; otherwise {_INSTALL_ANY}"),
    Unavailable: ("failed", "stop whatever holds the card exclusively, or reboot"),
}


def icd_findings(timeout: float) -> Iterator[Finding]:
    """The loader skips a broken driver in silence, and one that crashes does not say its name."""
    setting = os.environ.get("OCL_ICD_VENDORS", "")
    if sys.platform == "linux" and Path(setting).is_absolute() and not os.access(setting, os.R_OK):
        detail = f"OCL_ICD_VENDORS is {setting}, which cannot be read"
        yield Finding("drivers", "failed", detail, "unset it, or set it to a folder of .icd files")
    for file in icd_files():
        yield _icd_finding(file, timeout)


def _icd_finding(file: Path, timeout: float) -> Finding:
    check, remove = f"driver {file.name}", f"remove {file} if the rig has no such card"
    advice = next((text for vendor, text in _INSTALL.items() if vendor in file.name.lower()), _REINSTALL)
    try:
        platforms = in_child(partial(_platforms_of, file), timeout)
    except ChildFailed as failure:
        return Finding(check, "failed", str(failure), f"{advice}; or {remove}")
    if not platforms:
        return Finding(check, "warning", "it loads, but offers no platform", f"{advice}; or {remove}")
    return Finding(check, "ok", ", ".join(platforms))


def _platforms_of(file: Path) -> list[str]:
    """In a child: load this one driver, and have it list its devices."""
    import pyopencl as cl

    # Through the first, pyopencl's loader adds the PoCL that pip installed.
    for variable in ("PYOPENCL_HOME", "OCL_ICD_FILENAMES"):
        os.environ.pop(variable, None)
    os.environ["OCL_ICD_VENDORS"] = str(file.absolute())
    names = []
    with contextlib.suppress(cl.Error):  # The survey names a platform that answers with errors.
        for platform in cl.get_platforms():
            names.append(platform.name)
            platform.get_devices()
    if not names:
        _require_library(file)
    return names


def _require_library(file: Path) -> None:
    try:
        library = os.fsdecode(file.read_bytes()).removesuffix("\n")
        if not library or library != library.strip() or not library.isprintable():
            raise HashrigError("it must hold one library's name, with no spaces and a Unix line ending")
        ctypes.CDLL(library)
    except OSError as error:
        raise HashrigError(f"it cannot be loaded: {error}") from None


def survey_findings(found: DeviceList) -> Iterator[Finding]:
    for problem in found.problems:
        status, fix = _ADVICE[type(problem)]
        yield Finding("platforms", status, problem, fix)
    kinds = Counter(device.kind for device in found.devices)
    if kinds["gpu"]:
        yield Finding("devices", "ok", f"{kinds['gpu']} GPU, {kinds['cpu']} CPU")
    elif kinds["cpu"]:
        yield Finding(
            "devices", "warning", "there is no GPU, so the CPU would mine, very slowly", _INSTALL_ANY
        )
    else:
        yield Finding("devices", "failed", "there is nothing to mine on", "fix what is named above")


def unlisted_cards(devices: Sequence[DeviceInfo]) -> list[Finding]:
    """In a child: the cards on the PCI bus that no driver offers."""
    listed = {device.pci for device in devices}
    unplaced: Counter[str] = Counter(d.limits.vendor for d in devices if d.kind == "gpu" and d.pci is None)
    findings = []
    for card in sorted(pci_folder().glob("*")):
        with contextlib.suppress(OSError):
            vendor = _PCI_VENDORS.get((card / "vendor").read_text().strip())
            if (
                not vendor
                or card.name in listed
                or not (card / "class").read_text().startswith(_DISPLAY_CLASS)
            ):
                continue
            unplaced[vendor] -= 1
            if unplaced[vendor] < 0:
                detail = "it is on the PCI bus, but no OpenCL driver lists it"
                findings.append(Finding(f"card {card.name}", "warning", detail, _INSTALL[vendor]))
    return findings
