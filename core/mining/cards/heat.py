"""Reads the sensors off the event loop, and decides when a card is too hot to mine."""

import threading
import time

from hashrig.config.model import HeatConfig, HeatLimit
from hashrig.devices.hardware.sensors import Reading, Sensors

_INTERVAL = 2.0
_FRESH_FOR = 15.0
_PAUSE_WITHOUT_READINGS = 60.0


class SensorPoller:
    """A hung driver blocks only this thread, and its readings then expire."""

    def __init__(self, addresses: list[str]) -> None:
        self._addresses = addresses
        self._latest: dict[str | None, tuple[float, Reading]] = {}
        self._closed = threading.Event()
        if addresses:
            threading.Thread(target=self._watch, name="sensors", daemon=True).start()

    def _watch(self) -> None:
        sensors = Sensors()
        while not self._closed.is_set():
            for pci in self._addresses:
                self._latest[pci] = time.monotonic(), sensors.read(pci)
            self._closed.wait(_INTERVAL)

    def reading(self, pci: str | None) -> Reading:
        latest = self._latest.get(pci)
        return latest[1] if latest and time.monotonic() - latest[0] < _FRESH_FOR else Reading()

    def close(self) -> None:
        self._closed.set()


def temperatures(reading: Reading, heat: HeatConfig) -> dict[str, tuple[float | None, HeatLimit]]:
    """Each sensor's reading and limit."""
    return {
        "core": (reading.temperature, heat),
        "memory": (reading.memory_temperature, heat.memory),
        "junction": (reading.junction_temperature, heat.junction),
    }


class Thermostat:
    def __init__(self) -> None:
        self._last_known = 0.0

    def too_hot(self, was_hot: bool, temperature: float | None, limits: HeatLimit, now: float) -> bool:
        """An idle card may go to sleep and stop reporting, so a pause with no readings comes to an end."""
        if temperature is None:
            return was_hot and now - self._last_known < _PAUSE_WITHOUT_READINGS
        self._last_known = now
        return temperature >= limits.resume_below if was_hot else temperature > limits.pause_above
