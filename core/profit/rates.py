"""What each card has been measured to do: one JSON file for each card, algorithm and set-up."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Literal

import structlog
from pydantic import BaseModel, Field, ValidationError

from hashrig import storage
from hashrig.config import Config, DeviceSettings
from hashrig.devices.info import DeviceInfo


class Rate(BaseModel, frozen=True, allow_inf_nan=False):
    version: Literal[1] = 1
    rate: float = Field(gt=0)
    watts: float | None = Field(default=None, ge=0)
    switch_cost: float | None = Field(default=None, ge=0)
    """Seconds of hashing that were lost in changing to the algorithm."""


class Rates:
    """Of one card. Another driver, setting or tuning has other rates."""

    def __init__(self, config: Config, device: DeviceInfo, settings: DeviceSettings) -> None:
        self._config, self._device, self._settings = config, device, settings
        self._known: dict[str, Rate | None] = {}

    def _path(self, algorithm: str) -> Path:
        """Named by what is set, so that neither a new key nor the order of keys loses a stored rate."""
        device, settings = self._device, self._config.algorithms.get(algorithm, {})
        choices = {
            key: value for key, value in asdict(self._settings.for_algorithm(algorithm)).items() if value
        }
        about = json.dumps(
            [device.id, device.name, device.driver, settings, choices], sort_keys=True, default=str
        )
        key = hashlib.sha256(about.encode()).hexdigest()[:16]
        return storage.state_dir("rates") / f"{algorithm}-{key}.json"

    def get(self, algorithm: str) -> Rate | None:
        if algorithm not in self._known:
            try:
                self._known[algorithm] = Rate.model_validate_json(self._path(algorithm).read_bytes())
            except (OSError, ValidationError):
                self._known[algorithm] = None
        return self._known[algorithm]

    def set(self, algorithm: str, rate: Rate) -> None:
        self._known[algorithm] = rate

    def save(self, algorithm: str) -> None:
        """Waits for the disk."""
        if rate := self._known.get(algorithm):
            try:
                storage.write_atomically(self._path(algorithm), rate.model_dump_json(indent=2).encode())
            except OSError as error:
                structlog.get_logger().warning("a measured rate was not stored", reason=error.strerror)
