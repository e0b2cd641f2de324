"""Lists every device on every platform, each once. This loads the drivers into the calling process."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pyopencl as cl

from hashrig.algorithm.plan import Limits, Vendor
from hashrig.devices.discovery.icd import prepare_environment
from hashrig.devices.discovery.identity import DEVICE_UUID, PCI_BUS_INFO, query
from hashrig.devices.discovery.lowering import lowered, requested
from hashrig.devices.info import (
    DeviceInfo,
    DeviceList,
    DriverProblem,
    EmptyPlatform,
    ListedTwice,
    NoPlatform,
    Unavailable,
    usable_memory,
)
from hashrig.text import printable

_VENDOR_IDS: dict[int, Vendor] = {0x10DE: "nvidia", 0x1002: "amd", 0x8086: "intel"}
_SHADERS_PER_UNIT = {"nvidia": 128, "amd": 64, "intel": 8}
_POCL = "Portable Computing Language"


class _Listing(NamedTuple):
    info: DeviceInfo
    handle: cl.Device
    platform: int


def discover(every_driver: bool = False) -> tuple[DeviceList, dict[str, cl.Device]]:
    """The devices, and the handle of each device by its id."""
    prepare_environment(every_driver)
    problems: list[DriverProblem] = []
    listings = [
        _Listing(info, handle, number)
        for number, platform in enumerate(_platforms(problems))
        for info, handle in _devices(platform, problems)
    ]
    kept: list[_Listing] = []
    for listing in sorted(listings, key=lambda each: not (each.info.pci or each.info.uuid)):
        if any(_same_card(listing, other) for other in kept):
            info = listing.info
            problems.append(
                ListedTwice(f"{info.name} ({info.id}) is listed again by {info.platform}; it is used once")
            )
        else:
            kept.append(listing)
    ordered = sorted(_with_unique_ids(kept), key=lambda each: _rank(each.info))
    devices = tuple(lowered(replace(each.info, index=i), requested()) for i, each in enumerate(ordered))
    return DeviceList(devices, tuple(problems)), {each.info.id: each.handle for each in ordered}


def _same_card(one: _Listing, other: _Listing) -> bool:
    """If two drivers cannot tell, it counts as the same card, so that no card is mined twice."""
    a, b = one.info, other.info
    if a.pci and b.pci:
        return a.pci == b.pci
    if a.uuid and b.uuid:
        return a.uuid == b.uuid
    return a.kind == b.kind == "gpu" and one.platform != other.platform and a.limits.vendor == b.limits.vendor


def _with_unique_ids(listings: list[_Listing]) -> Iterator[_Listing]:
    """Numbers the devices that have only a name. A CPU runtime's older builds add their version."""
    counts: Counter[str] = Counter()
    first_platform: dict[str, int] = {}
    for info, handle, platform in listings:
        if info.pci is None and info.uuid is None:
            name = info.id
            if first_platform.setdefault(name, platform) != platform:
                name += f"-v{_slug(info.driver)}"
            info = replace(info, id=f"{name}-{counts[name]}")
            counts[name] += 1
        yield _Listing(info, handle, platform)


def _rank(info: DeviceInfo) -> tuple[bool, bool, str]:
    """Cards go by address, integrated ones last. Of CPU runtimes PoCL leads, since it comes with hashrig."""
    if info.kind == "gpu":
        return False, info.integrated, info.id
    return True, not info.platform.startswith(_POCL), ""


def _platforms(problems: list[DriverProblem]) -> list[cl.Platform]:
    """A card goes to the first platform that lists it: vendors' drivers before Mesa's, newer before older."""
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        problems.append(NoPlatform("no OpenCL platform is installed"))
        return []

    def preference(platform: cl.Platform) -> tuple[bool, str, list[int]]:
        version = [-int(n) for n in re.findall(r"\d+", _ask(platform, "version", ""))]
        return "Mesa" in _ask(platform, "vendor", ""), _ask(platform, "name", ""), version

    return sorted(platforms, key=preference)


def _devices(platform: cl.Platform, problems: list[DriverProblem]) -> list[tuple[DeviceInfo, cl.Device]]:
    name = printable(_ask(platform, "name", "with no name"))
    try:
        handles = platform.get_devices()
    except cl.Error as error:
        problems.append(DriverProblem(f"the platform {name} is broken: {printable(error)}"))
        return []
    if not handles:
        problems.append(EmptyPlatform(f"the platform {name} has no device"))
    devices = []
    for handle in handles:
        try:
            if _ask(handle, "available", True):
                devices.append((_describe(handle, name), handle))
            else:
                problems.append(Unavailable(f"{printable(handle.name)} on {name} is not available"))
        except cl.Error as error:
            problems.append(DriverProblem(f"a device of the platform {name} is broken: {printable(error)}"))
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
    version = printable(_ask(device.platform, "version", ""), 60).split(" Linux")[0].strip()
    total = device.global_mem_size
    limits = Limits(
        memory=usable_memory(total),
        max_buffer=device.max_mem_alloc_size,
        local_memory=device.local_mem_size,
        max_work_group=device.max_work_group_size,
        compute_units=device.max_compute_units,
        address_bits=device.address_bits,
        gpu=gpu,
        vendor=vendor if gpu else "other",
        compute_capability=capability,
        argument_bytes=_ask(device, "max_parameter_size", 1024),
    )
    return DeviceInfo(
        id=pci or (f"uuid-{uuid}" if uuid else f"gpu-{_slug(name)}" if gpu else f"cpu-{_runtime(platform)}"),
        index=0,
        name=name,
        kind="gpu" if gpu else "cpu",
        platform=f"{platform} ({version})",
        driver=printable(_ask(device, "driver_version", "")),
        limits=limits,
        total_memory=total,
        shaders=limits.compute_units * _SHADERS_PER_UNIT.get(limits.vendor, 1),
        pci=pci,
        uuid=uuid,
        integrated=gpu and bool(_ask(device, "host_unified_memory", False)),
        shuffles_need_c3=(
            capability == (0, 0)
            and "cl_khr_subgroup_shuffle" in extensions
            and "cl_intel_subgroups" not in extensions
            and _ask(device, "version", "").startswith("OpenCL 3.")
        ),
    )


def _slug(name: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", re.sub(r"\((r|tm)\)", "", name.lower())))


def _runtime(platform: str) -> str:
    return "pocl" if platform == _POCL else _slug(platform).split("-")[0]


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
