import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import program

NVIDIA, AMD, INTEL = 0x10DE, 0x1002, 0x8086


def card(name, vendor, bus=-1, uuid=0, integrated=False):
    return f'{{0, "{name}", {vendor}, {bus}, {uuid}, {int(integrated)}}},'


class Rig:
    """Drivers, caches and a /sys of its own, which every child process sees."""

    def __init__(self, folder):
        self.folder, self.vendors = folder, folder / "vendors"
        self.vendors.mkdir()

    def library(self, source, name, **defines):
        if sys.platform != "linux":
            pytest.skip("these drivers are built for Linux")
        flags = [f"-D{key}={value}" for key, value in defines.items()]
        source, library = Path(__file__).with_name(source), self.folder / name
        subprocess.run([program("cc"), "-shared", "-fPIC", *flags, source, "-o", library], check=True)
        return library

    def driver(self, name, *cards, vendor="Test", on_listing=""):
        defines = {"PLATFORM": f'"{name}"', "VENDOR": f'"{vendor}"', "CARDS": "".join(cards)}
        library = self.library("driver.c", f"lib{name}.so", ON_LISTING=on_listing, **defines)
        (self.vendors / f"{name}.icd").write_text(f"{library}\n")

    def sysfs(self, pci, files):
        for name, value in files.items():
            file = self.folder / "sys/bus/pci/devices" / pci / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{value}\n")


@pytest.fixture
def rig(tmp_path, monkeypatch):
    rig = Rig(tmp_path)
    monkeypatch.setenv("OCL_ICD_VENDORS", str(rig.vendors))
    # Keeps a real NVIDIA driver from being added.
    monkeypatch.setenv("OCL_ICD_FILENAMES", str(tmp_path / "none.so"))
    monkeypatch.setenv("HASHRIG_SYSFS", str(tmp_path / "sys"))
    monkeypatch.setenv("HASHRIG_CACHE_DIR", str(tmp_path / "cache"))
    for variable in ("POCL_CACHE_DIR", "POCL_DEVICES"):
        monkeypatch.delenv(variable, raising=False)
    return rig
