"""The one statistics record that every display reads. It holds no secret, and its text is not yet escaped."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from hashrig.config import DeviceSettings
from hashrig.devices.info import DeviceInfo
from hashrig.devices.sensors import Reading
from hashrig.logs import Event

State = Literal["starting", "loading", "mining", "waiting", "paused", "restarting", "parked", "stopped"]
Pause = Literal["operator", "heat", "loss"]


@dataclass(frozen=True)
class Shares:
    """Each share that was found is accepted, rejected, dropped or still `pending`."""

    found: int
    accepted: int
    rejected: int
    dropped: int
    reasons: Mapping[tuple[str, str], int]
    """Counts by ("rejected" or "dropped", reason)."""

    @property
    def pending(self) -> int:
        return self.found - self.accepted - self.rejected - self.dropped


@dataclass(frozen=True)
class Effort:
    """What a device has done in one algorithm."""

    hashes: int = 0
    seconds: float = 0.0
    """Wall time in which the device had work."""
    accepted_hashes: float = 0.0
    """How many hashes its accepted shares take on average."""

    @property
    def rate(self) -> float:
        return self.hashes / self.seconds if self.seconds else 0.0

    @property
    def share_rate(self) -> float:
        return self.accepted_hashes / self.seconds if self.seconds else 0.0


@dataclass(frozen=True)
class DeviceStatus:
    id: str
    index: int
    name: str
    state: State
    detail: str
    """Why it is in that state, or how far loading has come."""
    pid: int | None
    algorithm: str | None
    pool: str | None
    rate: float
    """Hashes a second over the last ten seconds."""
    efforts: Mapping[str, Effort]
    """By algorithm."""
    shares: Shares
    hardware_errors: int
    restarts: int
    sensors: Reading
    pause: Pause | None = None
    """The cause, while the state is "paused"."""

    @property
    def effort(self) -> Effort:
        return self.efforts.get(self.algorithm or "", Effort())


@dataclass(frozen=True)
class Standing:
    """What it takes to choose a device's pool. Pools are indexes into the running config."""

    device: DeviceInfo
    settings: DeviceSettings
    pool: int | None
    switching: bool
    obstacles: Mapping[int, str]
    """For each pool that the device is set up for: why it cannot mine there now, or else nothing."""
    switch_costs: Mapping[str, float]


@dataclass(frozen=True)
class PoolStatus:
    name: str
    """Where pools share a name, the second has " #2" after it."""
    algorithm: str
    state: str
    reason: str
    difficulty: float | None
    latency: float | None
    """Seconds that the last answer to a share took."""
    shares: Shares
    jobs: int = 0


@dataclass(frozen=True)
class Snapshot:
    rig: str
    uptime: float
    devices: tuple[DeviceStatus, ...]
    pools: tuple[PoolStatus, ...]
    shares: Shares
    """Of the whole run, with the devices and pools that a reload has since removed."""
    checker_restarts: int
    events: tuple[Event, ...]
    hardware_errors: int = 0
    worker_restarts: int = 0
    """Of the whole run, like `hardware_errors`."""
