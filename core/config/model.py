"""The whole of a rig's config. A new section is a `Section` and one field of `Config`."""

import socket
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PrivateAttr, field_validator, model_validator

from hashrig.config.api import ApiConfig
from hashrig.config.device import BatchTime, DeviceEntry, DeviceSettings
from hashrig.config.document import Node
from hashrig.config.pool import PoolConfig
from hashrig.config.profit import ProfitConfig
from hashrig.config.values import Celsius, Duration, KeyProblem, Section, Word, listed, time_between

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


class HeatConfig(Section):
    """Limits in degrees Celsius, for the cards that report a temperature."""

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


@dataclass(frozen=True)
class _Source:
    """Two configs that say the same are equal, wherever their lines stand."""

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
    algorithms: dict[str, Any] = Field(default_factory=dict)
    """The settings that an algorithm's plugin declares, by algorithm."""
    mining: MiningConfig = MiningConfig()
    heat: HeatConfig = HeatConfig()
    profit: ProfitConfig | None = None
    """Without it, each device mines in order of priority."""
    api: ApiConfig | None = None
    """Without it, the rig listens on no port."""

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
            raise ValueError("needs at least one pool")
        return pools

    @property
    def source(self) -> Node:
        """The values as they were written, each with its file and line."""
        return self._source.root

    def with_source(self, root: Node) -> Self:
        config = self.model_copy()
        config._source = _Source(root)
        return config
