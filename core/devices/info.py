"""What is known about a device, as plain data that any process can hold."""

from dataclasses import dataclass
from typing import Literal

from hashrig.algorithm.plan import Limits
from hashrig.errors import HashrigError

INSTALL_ADVICE = (
    "install your card's driver with OpenCL (NVIDIA: the driver itself; AMD: ROCm or Mesa's Rusticl; "
    "Intel: intel-opencl-icd), or pocl-opencl-icd to use the CPU; `hashrig doctor` says more"
)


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


@dataclass(frozen=True)
class Survey:
    devices: tuple[DeviceInfo, ...]
    problems: tuple[str, ...] = ()
    """Platforms that are broken or empty, and cards that were listed twice."""
