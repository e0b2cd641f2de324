"""One entry of `devices`, and what the entries that match a device add up to."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from hashrig.algorithm.choices import Choices
from hashrig.algorithm.plan import MAX_BATCH, WORK_GROUP
from hashrig.config.sections.clocks import Clocks
from hashrig.config.values import Duration, File, KeyProblem, Section, Word, time_between

BatchTime = Annotated[Duration, time_between(0.001, 2)]

BATCH_KEYS = ("batch_time", "batch_size", "intensity", "xintensity")
"""Four ways to size a batch, of which one applies."""
OPTION_KEYS = {"worksize": WORK_GROUP.name, "thread_concurrency": "concurrency"}
"""sgminer's keys, and the options that they set."""

_Count = Annotated[int, Field(ge=1, le=MAX_BATCH)]


class DeviceEntry(Section):
    """Settings for the devices that `select` matches."""

    select: Word
    """An id, PCI address, index or name pattern from `hashrig devices`, or all, gpu, integrated or cpu."""
    optional: bool | None = None
    """Whether `select` may match nothing, as in a file that rigs with different cards share."""
    enabled: bool | None = None
    """Whether these devices mine."""
    algorithm: Word | None = None
    """Mine only on the pools of this algorithm."""
    tuning: dict[str, Any] = Field(default_factory=dict)
    """The algorithm's options, or a section of options for each algorithm. Always the latter once loaded."""
    batch_time: BatchTime | None = None
    """Replaces mining.batch_time."""
    batch_size: _Count | None = None
    """A fixed number of nonces in each batch."""
    intensity: Annotated[int, Field(ge=0, le=31)] | None = None
    """A fixed batch of 2 to the power of this many nonces."""
    xintensity: Annotated[int, Field(ge=1, le=1 << 20)] | None = None
    """A fixed batch of this many nonces for each shader."""
    worksize: Annotated[int, Field(ge=1, le=1 << 16)] | None = None
    """The option work_group."""
    thread_concurrency: _Count | None = None
    """The option concurrency."""
    kernel: File | None = None
    """An OpenCL file that replaces the algorithm's search kernels."""
    clocks: Clocks | None = None
    """The power limit, clocks and fans while the device mines."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        return {"select": values} if isinstance(values, str | int) else values

    @model_validator(mode="after")
    def _one_batch_key(self) -> Self:
        given = [key for key in BATCH_KEYS if getattr(self, key) is not None]
        if len(given) > 1:
            raise KeyProblem(given[1], f"sizes the batch, and so does {given[0]}; remove one of the two")
        return self

    @property
    def only_selects(self) -> bool:
        """Whether the entry only names devices, and so picks them in place of the default ones."""
        return self.model_fields_set <= {"select", "optional"}


@dataclass(frozen=True)
class DeviceSettings:
    """Picklable, and equal for as long as nothing that concerns the device has changed."""

    algorithm: str | None = None
    """None lets the device use every pool."""
    batch_time: float = 0.02
    entries: tuple[DeviceEntry, ...] = ()
    """Those that match the device; later ones win."""

    def clocks_for(self, algorithm: str) -> dict[str, int]:
        settings: dict[str, int] = {}
        for entry in self.entries:
            if entry.clocks and entry.algorithm in (None, algorithm):
                for profile in filter(None, (entry.clocks, entry.clocks.by_algorithm.get(algorithm))):
                    settings = profile.laid_over(settings)
        return settings

    def for_algorithm(self, name: str) -> Choices:
        tuning: dict[str, int | str] = {}
        keys: dict[str, Any] = {}
        for entry in self.entries:
            options = entry.tuning.get(name, {})
            tuning |= options
            keys = {key: value for key, value in keys.items() if OPTION_KEYS.get(key) not in options}
            if entry.algorithm not in (None, name):
                continue
            given = entry.model_dump(include={*BATCH_KEYS, *OPTION_KEYS, "kernel"}, exclude_none=True)
            if given.keys() & BATCH_KEYS:
                keys = {key: value for key, value in keys.items() if key not in BATCH_KEYS}
            for key in given.keys() & OPTION_KEYS:
                tuning.pop(OPTION_KEYS[key], None)
            keys |= given
        keys.pop("batch_time", None)
        return Choices(tuning, **keys)
