"""What is known about a device, as plain data that any process can hold."""

from dataclasses import dataclass
from typing import Literal

from hashrig.algorithm.plan import Limits
from hashrig.errors import HashrigError

INSTALL_ADVICE = (
    "install your card's driver with OpenCL (NVIDIA: the driver itself; AMD: ROCm or Mesa's Rusticl; "
    "Intel: intel-opencl-icd), or pocl-opencl-icd to use the CPU; `hashrig doctor` says more"
)
_RESERVE = 256 << 20


def usable_memory(total: int) -> int:
    """What is left after a reserve for the driver and the desktop. A small card leaves them an eighth."""
    return total - min(_RESERVE, total // 8)


OLD_POCL = "this PoCL is older than the CPU; install your system's (pocl-opencl-icd)"


class DeviceError(HashrigError):
    """A device or its driver failed."""


class OutOfMemory(DeviceError):
    pass


class BuildError(DeviceError):
    pass


class SelfTestError(DeviceError):
    """A kernel ran, and got a known answer wrong."""


@dataclass(frozen=True)
class DeviceInfo:
    id: str
    """The same across restarts: the PCI address, or failing that one made from the UUID or the names."""
    index: int
    name: str
    kind: Literal["gpu", "cpu"]
    platform: str
    driver: str
    limits: Limits
    total_memory: int
    shaders: int = 1
    """What sgminer's `xintensity` multiplies."""
    pci: str | None = None
    uuid: str | None = None
    integrated: bool = False
    shuffles_need_c3: bool = False
    """Whether its work items can read each other's values only in OpenCL C 3.0."""


class DriverProblem(str):
    """A sentence about a driver that is broken. Its subclasses are the problems that need other advice."""


class NoPlatform(DriverProblem):
    pass


class EmptyPlatform(DriverProblem):
    pass


class ListedTwice(DriverProblem):
    pass


class Unavailable(DriverProblem):
    pass


@dataclass(frozen=True)
class DeviceList:
    devices: tuple[DeviceInfo, ...]
    problems: tuple[DriverProblem, ...] = ()
