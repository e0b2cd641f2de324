"""The `log` section."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field, WithJsonSchema

from hashrig.config.values import File, Section

_UNIT_BYTES = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_SMALLEST, _LARGEST = 1 << 10, 1 << 40


def _size(value: object) -> int:
    found = re.fullmatch(r"([0-9]{1,13}(?:\.[0-9]{1,2})?)\s*(?:([kmg])i?)?b?", str(value).strip().lower())
    if not found or not _SMALLEST <= (size := int(float(found[1]) * _UNIT_BYTES[found[2] or ""])) <= _LARGEST:
        raise ValueError(
            "expected a size from 1KB to 1024GB, such as 500KB or 10MB; a number alone means bytes"
        )
    return size


class LogConfig(Section):
    """A log file, which is written besides standard output."""

    file: File
    """Lines are added at its end."""
    max_size: Annotated[int, BeforeValidator(_size), WithJsonSchema({"type": ["string", "integer"]})] = (
        10 << 20
    )
    """At this size it becomes FILE.1, and a new one starts."""
    keep: Annotated[int, Field(ge=1, le=1000)] = 5
    """How many older files are kept."""
