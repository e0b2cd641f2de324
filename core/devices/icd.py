"""Prepares the environment that the OpenCL loader and the drivers read when they start."""

import ctypes
import os
import sys
from pathlib import Path

from hashrig import storage

NVIDIA_LIBRARY = "libnvidia-opencl.so.1"


def prepare_environment() -> None:
    """Call before the first OpenCL call."""
    # pyopencl's cache cannot recover from damage; ours checks a checksum before a driver sees a binary.
    os.environ["PYOPENCL_NO_CACHE"] = "1"
    os.environ.setdefault("POCL_CACHE_DIR", str(storage.cache_dir("pocl")))
    if sys.platform == "linux" and "OCL_ICD_FILENAMES" not in os.environ and _unregistered_nvidia():
        os.environ["OCL_ICD_FILENAMES"] = NVIDIA_LIBRARY


def _unregistered_nvidia() -> bool:
    """Containers often have NVIDIA's library with no .icd file to announce it."""
    folder = Path(os.environ.get("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors")
    try:
        if any(b"libnvidia-opencl" in file.read_bytes() for file in folder.glob("*.icd") if file.is_file()):
            return False
        ctypes.CDLL(NVIDIA_LIBRARY)
    except OSError:
        return False
    return True
