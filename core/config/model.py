"""The whole of a rig's config. A new section is a `Section` and one field of `Config`."""

import socket
import time
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PrivateAttr, field_validator, model_validator

from hashrig.config.document import Missing, Node
from hashrig.config.sections.alerts import AlertsConfig
from hashrig.config.sections.api import ApiConfig
from hashrig.config.sections.device import BatchTime, DeviceEntry, DeviceSettings
from hashrig.config.sections.hooks import HooksConfig
from hashrig.config.sections.log import LogConfig
from hashrig.config.sections.pool import PoolConfig
from hashrig.config.sections.profit import ProfitConfig
from hashrig.config.sections.schedule import ScheduleEntry
from hashrig.config.values import (
    Celsius,
    Duration,
    KeyProblem,
    Section,
    Word,
    listed,
    short_for,
    time_between,
)

VERSION = 1
_COOLING = 10


def check_version(text: str) -> None:
    if text not in ("", "1", "1.0"):
        raise KeyProblem("version", f"must be {VERSION}; a later version needs a newer hashrig")


class MiningConfig(Section):
    """How every device is driven."""

    batch_time: BatchTime = DeviceSettings.batch_time
    """How long one launch should take. Shorter keeps a desktop responsive."""
    worker_timeout: Annotated[Duration, time_between(0.1, 3600)] = 15.0
    """A worker that is silent for this long is replaced."""


class HeatLimit(Section):
    pause_above: Annotated[Celsius, Field(ge=20, le=120)] = 90.0
    """A card pauses above this temperature."""
    resume_below: Annotated[Celsius, Field(ge=10, le=120)] = Field(
        default_factory=lambda values: values.get("pause_above", 0) - _COOLING
    )
    """It resumes below this one. The default is 10 under pause_above."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.resume_below >= self.pause_above:
            raise KeyProblem("resume_below", f"must be lower than pause_above ({self.pause_above:g})")
        return self


class MemoryHeatLimit(HeatLimit):
    pause_above: Annotated[Celsius, Field(ge=20, le=120)] = 105.0
    """A card pauses when its memory is above this temperature."""


class JunctionHeatLimit(HeatLimit):
    pause_above: Annotated[Celsius, Field(ge=20, le=120)] = 110.0
    """A card pauses when the hottest spot of its chip is above this temperature."""


class HeatConfig(HeatLimit):
    """Limits in degrees Celsius, for the cards that report a temperature."""

    memory: Annotated[MemoryHeatLimit, short_for("pause_above", MemoryHeatLimit, str | float)] = (
        MemoryHeatLimit()
    )
    junction: Annotated[JunctionHeatLimit, short_for("pause_above", JunctionHeatLimit, str | float)] = (
        JunctionHeatLimit()
    )


@dataclass(frozen=True)
class _Source:
    """Holds the source lines outside comparisons, so that configs with the same values are equal."""

    root: Node = field(default=Node({}), compare=False, repr=False)


class Identity(Section):
    """The part of a config that says what a rig is called and where it answers."""

    rig: Word
    api: ApiConfig | None = None


class Config(Section):
    """The config of one hashrig rig."""

    version: int = VERSION
    """The version of this format."""
    rig: Word = Field(default_factory=socket.gethostname)
    """The rig's name. The default is the host name."""
    pools: Annotated[tuple[PoolConfig, ...], BeforeValidator(listed)]
    """In order of priority."""
    devices: Annotated[tuple[DeviceEntry, ...], BeforeValidator(listed)] = ()
    """With none, every GPU mines, or the CPU if there is no GPU."""
    expected_cards: Annotated[int, Field(ge=0, le=1000)] = 0
    """With fewer GPUs than this, the rig's health is critical. Integrated ones do not count."""
    algorithms: dict[str, Any] = Field(default_factory=dict)
    """The settings that an algorithm's plugin declares, by algorithm."""
    mining: MiningConfig = MiningConfig()
    heat: HeatConfig = HeatConfig()
    profit: ProfitConfig | None = None
    """Without it, each device mines in order of priority."""
    api: ApiConfig | None = None
    """Without it, the rig listens on no port."""
    log: Annotated[LogConfig, short_for("file", LogConfig, str)] | None = None
    """Without it, the log goes only to standard output."""
    schedule: Annotated[
        tuple[ScheduleEntry, ...], BeforeValidator(listed, json_schema_input_type=list[str] | str)
    ] = ()
    """The hours in which to mine, in local time, such as 22:00-06:00 or sat-sun. The default is always."""
    alerts: AlertsConfig | None = None
    """Without it, the rig tells nobody of its problems."""
    hooks: HooksConfig | None = None

    _source: _Source = PrivateAttr(_Source())

    @classmethod
    def expand(cls, values: Any) -> Any:
        """Refuse another version before its keys are judged by this one."""
        if isinstance(values, dict):
            check_version(str(values.get("version", VERSION)).strip())
        return values

    @field_validator("pools")
    @classmethod
    def _some_pool(cls, pools: tuple[PoolConfig, ...]) -> tuple[PoolConfig, ...]:
        if not pools:
            raise ValueError(Missing("needs at least one pool"))
        return pools

    @property
    def raises_alarms(self) -> bool:
        """Whether the rig should stay up with nothing to mine on, so that it can say so."""
        return bool(self.expected_cards or self.alerts or self.hooks)

    def mines_at(self, local_time: time.struct_time) -> bool:
        return not self.schedule or any(window.holds(local_time) for window in self.schedule)

    @property
    def source(self) -> Node:
        """The values as they were written, each with its file and line."""
        return self._source.root

    def with_source(self, root: Node) -> Self:
        config = self.model_copy()
        config._source = _Source(root)
        return config


class PoollessConfig(Config):
    """A config that is only used to rank coins, and so may have no pool."""

    pools: Annotated[tuple[PoolConfig, ...], BeforeValidator(listed)] = ()

    @field_validator("pools")
    @classmethod
    def _some_pool(cls, pools: tuple[PoolConfig, ...]) -> tuple[PoolConfig, ...]:
        return pools
