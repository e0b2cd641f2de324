"""Intel's CPU runtime, a second OpenCL compiler, installed once into an ignored folder."""

import platform
import subprocess
import sys

import pytest

from tests.support import ROOT, lacking

PACKAGES = ["intel-opencl-rt", "intel-cmplr-lib-rt"]
FOLDER = ROOT / ".tools" / "intel-opencl"


def intel_environment():
    """The variables that add Intel's runtime to the PoCL that pip installed, in a child process."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("Intel's runtime is installed only on x86-64 Linux")
    import fcntl

    FOLDER.mkdir(parents=True, exist_ok=True)
    icd = FOLDER / "intel.icd"
    with (FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not icd.exists():
            pip = [sys.executable, "-m", "pip", "install", "-q", "--ignore-installed", "--prefix", FOLDER]
            if subprocess.run([*pip, *PACKAGES]).returncode:
                lacking(PACKAGES[0])
            icd.write_text("libintelocl.so\n")
    return {"OCL_ICD_VENDORS": str(FOLDER), "LD_LIBRARY_PATH": str(FOLDER / "lib")}
