"""Lists every device on every platform, each once. This loads the drivers into the calling process."""

import re
import warnings
from collections import Counter
from dataclasses import replace
from typing import Any

import pyopencl as cl

from hashrig.algorithm.plan import Limits, Vendor
from hashrig.devices.icd import prepare_environment
from hashrig.devices.info import DeviceInfo, Survey
from hashrig.devices.identity import DEVICE_UUID, PCI_BUS_INFO, query
from hashrig.text import printable

_VENDOR_IDS: dict[int, Vendor] = {0x10DE: "nvidia", 0x1002: "amd", 0x8086: "intel"}
_SHADERS_PER_UNIT = {"nvidia": 128, "amd": 64, "intel": 8}
_RESERVE = 256 << 20
"""Left to the driver and the desktop, or an eighth of a card too small for that."""


def discover() -> tuple[Survey, dict[str, cl.Device]]:
    """The survey, and the handle of each device by its id."""
    prepare_environment()
    problems: list[str] = []
    found: dict[str, tuple[DeviceInfo, cl.Device]] = {}
    unnamed: Counter[str] = Counter()
    for platform in _platforms(problems):
        for info, handle in _devices(platform, problems):
            if info.pci is None and info.uuid is None:
                number = unnamed[info.id]
                unnamed[info.id] += 1
                info = replace(info, id=f"{info.id}-{number}")
            if info.id in found:
                problems.append(
                    f"{info.name} ({info.id}) is listed again by {info.platform}; it is used once"
                )
            else:
                found[info.id] = info, handle
    ordered = sorted((i for i, _ in found.values()), key=lambda i: (i.kind == "cpu", i.integrated, _rank(i)))
    devices = tuple(replace(info, index=index) for index, info in enumerate(ordered))
    return Survey(devices, tuple(problems)), {key: handle for key, (_, handle) in found.items()}


def _rank(info: DeviceInfo) -> str:
    """Cards go by address. CPU runtimes keep the order of `_platforms`."""
    return info.id if info.kind == "gpu" else ""


def _platforms(problems: list[str]) -> list[cl.Platform]:
    """A card goes to the first platform that lists it: vendors' drivers before Mesa's, newer before older."""
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        problems.append("no OpenCL platform is installed")
        return []

    def preference(platform: cl.Platform) -> tuple[bool, str, list[int]]:
        version = [-int(n) for n in re.findall(r"\d+", _ask(platform, "version", ""))]
        return "Mesa" in _ask(platform, "vendor", ""), _ask(platform, "name", ""), version

    return sorted(platforms, key=preference)


def _devices(platform: cl.Platform, problems: list[str]) -> list[tuple[DeviceInfo, cl.Device]]:
    name = printable(_ask(platform, "name", "with no name"))
    try:
        handles = platform.get_devices()
    except cl.Error as error:
        problems.append(f"the platform {name} is broken: {printable(error)}")
        return []
    if not handles:
        problems.append(f"the platform {name} has no device")
    devices = []
    for handle in handles:
        try:
            if _ask(handle, "available", True):
                devices.append((_describe(handle, name), handle))
            else:
                problems.append(f"{printable(handle.name)} on {name} is not available")
        except cl.Error as error:
            problems.append(f"a device of the platform {name} is broken: {printable(error)}")
    return devices


def _ask(subject: object, attribute: str, default: Any = None) -> Any:
    """An optional property. Drivers that lack one answer with an error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return getattr(subject, attribute)
    except (cl.Error, AttributeError):
        return default


def _describe(device: cl.Device, platform: str) -> DeviceInfo:
    gpu = not device.type & cl.device_type.CPU
    extensions = _ask(device, "extensions", "").split()
    vendor = _VENDOR_IDS.get(_ask(device, "vendor_id"), "apple" if platform == "Apple" else "other")
    pci = _pci_address(device, extensions) if gpu else None
    uuid = _uuid(device, extensions) if gpu else None
    board = _ask(device, "board_name_amd") if "cl_amd_device_attribute_query" in extensions else None
    name = printable((board or device.name).strip(), 80)
    capability = (0, 0)
    if "cl_nv_device_attribute_query" in extensions and "NVIDIA" in platform:
        capability = (
            _ask(device, "compute_capability_major_nv", 0),
            _ask(device, "compute_capability_minor_nv", 0),
        )
    total = device.global_mem_size
    limits = Limits(
        memory=total - min(_RESERVE, total // 8),
        max_buffer=device.max_mem_alloc_size,
        local_memory=device.local_mem_size,
        max_work_group=device.max_work_group_size,
        compute_units=device.max_compute_units,
        address_bits=device.address_bits,
        gpu=gpu,
        vendor=vendor if gpu else "other",
        compute_capability=capability,
    )
    return DeviceInfo(
        id=pci or (f"uuid-{uuid}" if uuid else f"gpu-{_slug(name)}" if gpu else f"cpu-{_runtime(platform)}"),
        index=0,
        name=name,
        kind="gpu" if gpu else "cpu",
        platform=f"{platform} ({printable(_ask(device.platform, 'version', ''), 60).split(' Linux')[0].strip()})",
        driver=printable(_ask(device, "driver_version", "")),
        limits=limits,
        total_memory=total,
        shaders=limits.compute_units * _SHADERS_PER_UNIT.get(limits.vendor, 1),
        pci=pci,
        uuid=uuid,
        integrated=gpu and bool(_ask(device, "host_unified_memory", False)),
    )


def _slug(name: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", re.sub(r"\((r|tm)\)", "", name.lower())))


def _runtime(platform: str) -> str:
    return "pocl" if platform == "Portable Computing Language" else _slug(platform).split("-")[0]


def _pci_address(device: cl.Device, extensions: list[str]) -> str | None:
    if "cl_khr_pci_bus_info" in extensions and (info := query(device, PCI_BUS_INFO, "4I")):
        domain, bus, slot, function = info
    elif "cl_nv_device_attribute_query" in extensions and (bus := _ask(device, "pci_bus_id_nv")) is not None:
        domain = _ask(device, "pci_domain_id_nv", 0)
        slot, function = divmod(_ask(device, "pci_slot_id_nv", 0), 8)
    elif "cl_amd_device_attribute_query" in extensions and (place := _ask(device, "topology_amd")):
        domain, bus, slot, function = 0, place.bus & 0xFF, place.device & 0xFF, place.function & 0xFF
    else:
        return None
    return f"{domain:04x}:{bus:02x}:{slot:02x}.{function:x}"


def _uuid(device: cl.Device, extensions: list[str]) -> str | None:
    found = query(device, DEVICE_UUID, "16B") if "cl_khr_device_uuid" in extensions else None
    return bytes(found).hex() if found and any(found) else None
