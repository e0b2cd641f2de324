"""The one statistics record that every display reads. It holds no secret, and its text is not yet escaped."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from hashrig.algorithm.registry import unit_of
from hashrig.config import DeviceSettings
from hashrig.devices.hardware.sensors import Reading
from hashrig.devices.info import DeviceInfo
from hashrig.logs import Event
from hashrig.mining.inventory import Inventory
from hashrig.pools.protocol.job import Cause, Outcome

State = Literal["starting", "loading", "mining", "waiting", "paused", "restarting", "parked", "stopped"]
Pause = Literal["operator", "schedule", "heat", "loss"]


@dataclass(frozen=True)
class Shares:
    """Each share that was found is accepted, rejected, dropped or still `pending`."""

    found: int
    accepted: int
    rejected: int
    dropped: int
    reasons: Mapping[tuple[str, str], int]
    """Counts by ("rejected" or "dropped", reason)."""
    causes: Mapping[tuple[str, Cause], int] = field(default_factory=dict)
    """Counts by (outcome, cause)."""
    difficulty: Mapping[str, float] = field(default_factory=dict)
    """Sums by outcome, in the pools' own units."""
    last_accepted: float | None = None
    last_difficulty: float = 0.0
    last_pool: str = ""

    @property
    def settled(self) -> int:
        return self.accepted + self.rejected + self.dropped

    @property
    def pending(self) -> int:
        return self.found - self.settled


@dataclass(frozen=True)
class HashTotals:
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
class PoolOptions:
    """What profit switching needs to choose a device's pool. Pools are indexes into the running config."""

    device: DeviceInfo
    settings: DeviceSettings
    pool: int | None
    switching: bool
    obstacles: Mapping[int, str]
    """For each pool that the device is set up for: why it cannot mine there now, or else nothing."""
    switch_costs: Mapping[str, float]
    clocks: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """The settings that the device mines each algorithm with."""
    builds_dataset: bool = False
    """Whether it is building one, which slows the search that goes on meanwhile."""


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
    efforts: Mapping[str, HashTotals]
    """The totals of each algorithm."""
    shares: Shares
    hardware_errors: int
    restarts: int
    sensors: Reading
    options: PoolOptions
    pause: Pause | None = None
    """The cause, while the state is "paused"."""
    clocks: Mapping[str, int] = field(default_factory=dict)
    """The settings of the config that the device has now."""
    stuck_pid: int | None = None
    """A worker that was killed long ago, and that the driver does not let end."""
    clock_refusals: str = ""
    at_stock: tuple[str, ...] = ()
    """The algorithms whose clocks were taken back, because the device failed at them."""

    @property
    def unit(self) -> str:
        return unit_of(self.algorithm)

    @property
    def effort(self) -> HashTotals:
        return self.efforts.get(self.algorithm or "", HashTotals())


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
    """They cover the whole run, with the devices and pools that a reload has since removed."""
    checker_restarts: int
    events: tuple[Event, ...]
    hardware_errors: int = 0
    worker_restarts: int = 0
    """Both counts cover the whole run."""
    recent_outcomes: tuple[tuple[float, Outcome], ...] = ()
    """The latest hundred, each with the uptime at which it came."""
    inventory: Inventory | None = None
    """None until the devices have been listed."""
