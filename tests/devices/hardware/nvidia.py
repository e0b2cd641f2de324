"""The test's view of the card behind nvml.c."""

import ctypes
import mmap

PCI = "0000:e1:00.0"
GPU_IS_LOST = 15
FOUND = {
    "milliwatts": 320_000,
    "core_lock": 0,
    "memory_lock": 0,
    "core_offset": 15,
    "memory_offset": 0,
    "fan0": -1,
    "fan1": 55,
}
"""The settings before hashrig starts. Another program has left an offset and a fixed fan."""
_FACTS = {
    "temperature": 60,
    "memory_temperature": 0,
    "hotspot": 0,
    "fans": 2,
    "root": 1,
    "has_offsets": 1,
    "error": 0,
    "hangs": 0,
}


class NvidiaCard(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int) for name in FOUND | _FACTS)

    @classmethod
    def create(cls, folder):
        (file := folder / "nvml-card").write_bytes(bytes(cls(**FOUND, **_FACTS)))
        with file.open("r+b") as opened:
            card = cls.from_buffer(mmap.mmap(opened.fileno(), 0))
        card.file, card.log = file, folder / "nvml-calls"
        card.log.touch()
        return card

    @property
    def changed(self):
        return {name: getattr(self, name) for name, value in FOUND.items() if getattr(self, name) != value}

    @property
    def calls(self):
        return self.log.read_text().splitlines()
