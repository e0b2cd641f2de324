"""The .icd files that announce drivers, and the environment that the loader and the drivers read."""

import ctypes
import hashlib
import os
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

from hashrig import storage

NVIDIA_LIBRARY = "libnvidia-opencl.so.1"
_COMPLETE = "complete-1"


def prepare_environment(every_driver: bool = False) -> None:
    """Call before the first OpenCL call. Leaves out the drivers that the last survey set aside."""
    os.environ.setdefault("POCL_CACHE_DIR", str(storage.cache_dir("pocl")))
    if os.environ.get("OCL_ICD_FILENAMES") == "":
        del os.environ["OCL_ICD_FILENAMES"]  # It corrupts the loader's heap.
    if sys.platform != "linux":
        return
    if not every_driver and (_healthy_folder() / _COMPLETE).exists():
        os.environ["OCL_ICD_VENDORS"] = str(_healthy_folder())
    if "OCL_ICD_FILENAMES" not in os.environ and _unregistered_nvidia():
        os.environ["OCL_ICD_FILENAMES"] = NVIDIA_LIBRARY


def _vendors() -> Path:
    return Path(
        os.environ.get("OCL_ICD_VENDORS") or os.environ.get("OPENCL_VENDOR_PATH") or "/etc/OpenCL/vendors"
    )


def icd_files() -> list[Path]:
    """The files that announce drivers. Only Linux has them."""
    place = _vendors()
    if sys.platform != "linux" or not os.access(place, os.R_OK):
        return []
    return [place] if place.suffix == ".icd" and place.is_file() else sorted(place.glob("*.icd"))


def _unregistered_nvidia() -> bool:
    """Containers often have NVIDIA's library with no .icd file to announce it."""
    try:
        files = [*icd_files(), *_vendors().glob("*.icd.broken")]
        if any(b"libnvidia-opencl" in file.read_bytes() for file in files if file.is_file()):
            return False
        ctypes.CDLL(NVIDIA_LIBRARY)
    except OSError:
        return False
    return True


def _healthy_folder() -> Path:
    return storage.cache_dir("drivers") / hashlib.sha256(bytes(_vendors().absolute())).hexdigest()[:16]


def set_aside(broken: Collection[Path]) -> None:
    """From now on, every process of ours loads all drivers but these. Raises OSError."""
    folder = _healthy_folder()
    shutil.rmtree(folder, ignore_errors=True)
    if broken:
        folder.mkdir(exist_ok=True)
        for file in icd_files():
            if os.access(file, os.R_OK) and file.is_file():
                shutil.copyfile(file, folder / (f"{file.name}.broken" if file in broken else file.name))
        (folder / _COMPLETE).touch()
