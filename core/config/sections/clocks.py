"""The `clocks` of a device entry: its power limit, clocks and fans, for all algorithms or for one."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator

from hashrig.config.document import is_set
from hashrig.config.values import KeyProblem, Section
from hashrig.text import suggestion

FAN_KEYS = ("fan", "target_temperature")
CLOCK_KEYS = ("core_clock", "memory_clock", "core_offset", "memory_offset")
"""They are set in this order, since an offset may be stable only under a lock."""


def _in_unit(unit: str) -> BeforeValidator:
    """A whole number, which its unit may follow. "1.500" is refused, since some write 1500 that way."""

    def number(value: object) -> object:
        if isinstance(value, bool | float | str):
            if found := re.fullmatch(
                rf"([-+]?[0-9]{{1,9}})(?:\.00?)?\s*(?:{unit})?", str(value).strip(), re.I
            ):
                return int(found[1])
            raise ValueError(f"expected a whole number of {unit.split('|')[0]}, with no separators")
        return value

    return BeforeValidator(number)


_TEXT_OR_NUMBER = WithJsonSchema({"type": ["string", "integer"]})
_Clock = Annotated[int, Field(ge=1, le=50_000), _in_unit("MHz"), _TEXT_OR_NUMBER]
_Offset = Annotated[int, Field(ge=-20_000, le=20_000), _in_unit("MHz"), _TEXT_OR_NUMBER]


class ClockProfile(Section):
    """A setting that is left out is not touched."""

    power_limit: Annotated[int, Field(ge=1, le=5000), _in_unit("W|watts?"), _TEXT_OR_NUMBER] | None = None
    """In watts."""
    core_clock: _Clock | None = None
    """Locks the core clock, in MHz. On AMD it is the highest clock."""
    memory_clock: _Clock | None = None
    """Locks the memory clock, in MHz. On AMD it is the highest clock."""
    core_offset: _Offset | None = None
    """Added to the core clock, in MHz."""
    memory_offset: _Offset | None = None
    """Added to an NVIDIA card's memory transfer rate, as in HiveOS: twice MSI Afterburner's figure."""
    fan: Annotated[int, Field(ge=0, le=100), _in_unit("%"), _TEXT_OR_NUMBER] | None = None
    """A fixed speed, in percent."""
    target_temperature: (
        Annotated[int, Field(ge=30, le=95), _in_unit("degrees Celsius|°?\\s*C|°"), _TEXT_OR_NUMBER] | None
    ) = None
    """The fans hold the core at this many degrees Celsius."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = {key: value for key, value in values.items() if is_set(key, value)}
        for key, value in values.items():
            if key not in cls.model_fields and not (cls is Clocks and isinstance(value, dict)):
                raise KeyProblem(key, f"unknown key; {suggestion(key, cls.model_fields)}")
        return values

    @model_validator(mode="after")
    def _one_fan_key(self) -> Self:
        if self.fan is not None and self.target_temperature is not None:
            raise KeyProblem("target_temperature", "sets the fans, and so does fan; remove one of the two")
        return self

    def laid_over(self, earlier: dict[str, int]) -> dict[str, int]:
        own = self.model_dump(include=set(ClockProfile.model_fields), exclude_none=True)
        replaced = FAN_KEYS if own.keys() & FAN_KEYS else ()
        return {key: value for key, value in earlier.items() if key not in replaced} | own


class Clocks(ClockProfile):
    """Settings for every algorithm. A section under an algorithm's name changes them for that one."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, ClockProfile] = Field(init=False)

    @property
    def by_algorithm(self) -> dict[str, ClockProfile]:
        return self.__pydantic_extra__
