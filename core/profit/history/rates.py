"""What each card has been measured to do: one JSON file for each card, algorithm and set-up."""

import hashlib
import json
from collections.abc import Collection, Mapping
from concurrent.futures import Future
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Literal

import structlog
from pydantic import BaseModel, Field, ValidationError

from hashrig import storage
from hashrig.algorithm.registry import installed_plugins
from hashrig.config import Config, DeviceSettings
from hashrig.config.sections.clocks import FAN_KEYS
from hashrig.devices.info import DeviceInfo
from hashrig.tasks import in_thread


class Rate(BaseModel, frozen=True, allow_inf_nan=False):
    version: Literal[1] = 1
    rate: float = Field(gt=0)
    watts: float | None = Field(default=None, ge=0)
    switch_cost: float | None = Field(default=None, ge=0)
    """Seconds of hashing that were lost in changing to the algorithm."""


def _stored(path: Path) -> Rate | None:
    try:
        return Rate.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None


class Rates:
    """The stored rates of one card. Another driver, setting, tuning or clock profile has other rates."""

    def __init__(
        self,
        config: Config,
        device: DeviceInfo,
        settings: DeviceSettings,
        clocks: Mapping[str, Mapping[str, int]] | None = None,
        or_stock: bool = False,
    ) -> None:
        """`clocks` are by algorithm. With `or_stock`, the rate with no clocks stands in for a missing one."""
        self.clocks, self._or_stock = clocks or {}, or_stock
        self._borrowed: dict[str, float] = {}
        self._config, self.device, self.settings = config, device, settings
        self._known: dict[str, Rate | None] = {}

    @cached_property
    def model(self) -> str:
        """It is equal for cards that should have the same rates."""
        device, settings = self.device, self.settings
        chosen = [(settings.for_algorithm(n), settings.clocks_for(n)) for n in installed_plugins().algorithms]
        return repr((device.name, device.driver, device.total_memory >> 28, chosen))

    def at_stock(self) -> "Rates":
        return Rates(self._config, self.device, self.settings)

    def store_at_stock(self, algorithm: str, rate: Rate) -> None:
        """Store a benchmark's rate, which is measured with no clocks set. A measured switch cost is kept."""
        old = (stock := self.at_stock()).get(algorithm)
        stock.set(
            algorithm, rate := rate.model_copy(update={"switch_cost": old.switch_cost if old else None})
        )
        stock.save(algorithm)
        self.set(algorithm, _stored(self._path(algorithm)) or rate)

    def _path(self, algorithm: str, stock: bool = False) -> Path:
        """The name covers only the keys that are set, sorted, so that a new key loses no stored rate."""
        device, settings = self.device, self._config.algorithms.get(algorithm, {})
        choices = {
            key: value for key, value in asdict(self.settings.for_algorithm(algorithm)).items() if value
        }
        clocks = {key: value for key, value in self.clocks.get(algorithm, {}).items() if key not in FAN_KEYS}
        if clocks and not stock:
            choices["clocks"] = clocks
        about = json.dumps(
            [device.id, device.name, device.driver, settings, choices], sort_keys=True, default=str
        )
        key = hashlib.sha256(about.encode()).hexdigest()[:16]
        return storage.state_dir("rates") / f"{algorithm}-{key}.json"

    def get(self, algorithm: str) -> Rate | None:
        if algorithm not in self._known:
            self._known[algorithm] = self._read(algorithm)
        return self._known[algorithm]

    def load_in_thread(self, algorithms: Collection[str]) -> Future[None]:
        """From now on `get` never waits for the disk. It has no rate for these until they are read.

        A later call reads only those that are still missing.
        """

        def load() -> None:
            for algorithm in missing:
                stored = self._read(algorithm)
                self._known[algorithm] = self._known[algorithm] or stored

        missing = [algorithm for algorithm in algorithms if not self._known.setdefault(algorithm, None)]
        return in_thread(load)

    def _read(self, algorithm: str) -> Rate | None:
        rate = _stored(self._path(algorithm))
        if rate is None and self._or_stock and (rate := _stored(self._path(algorithm, stock=True))):
            self._borrowed[algorithm] = rate.rate
        return rate

    def set(self, algorithm: str, rate: Rate) -> None:
        self._known[algorithm] = rate

    def save(self, algorithm: str) -> None:
        """This blocks until the file is on the disk."""
        if (rate := self._known.get(algorithm)) and rate.rate != self._borrowed.get(algorithm):
            try:
                storage.write_atomically(self._path(algorithm), rate.model_dump_json(indent=2).encode())
            except OSError as error:
                structlog.get_logger().warning("a measured rate was not stored", reason=error.strerror)
