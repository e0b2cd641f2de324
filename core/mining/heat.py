"""Reads the sensors off the event loop, and decides when a card is too hot to mine."""

import threading
import time

from hashrig.config import HeatConfig
from hashrig.devices.sensors import Reading, Sensors

_INTERVAL = 2.0
_FRESH_FOR = 15.0
_BLIND_PAUSE = 60.0


class Thermometers:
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


class Thermostat:
    def __init__(self) -> None:
        self.too_hot = False
        self._last_known = 0.0

    def update(self, temperature: float | None, limits: HeatConfig, now: float) -> None:
        """An idle card may go to sleep and stop reporting, so a pause with no readings comes to an end."""
        if temperature is None:
            self.too_hot &= now - self._last_known < _BLIND_PAUSE
            return
        self._last_known = now
        self.too_hot = (
            temperature >= limits.resume_below if self.too_hot else temperature > limits.pause_above
        )
