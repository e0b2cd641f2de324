"""HASHRIG_DEVICE_LIMITS, which makes a device report less than it has, to try a smaller card's kernels."""

import os
import re
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, ByteSize, Field, ValidationError

from hashrig.devices.info import DeviceInfo, usable_memory
from hashrig.errors import HashrigError
from hashrig.text import format_bytes, printable

VARIABLE = "HASHRIG_DEVICE_LIMITS"
_EXAMPLE = "capability=8.6,memory=12GiB,local_memory=48KiB"


class Lowering(BaseModel, frozen=True, extra="forbid"):
    capability: Annotated[str, Field(pattern=r"^[0-9]{1,2}\.[0-9]$")] | None = None
    memory: Annotated[ByteSize, Field(ge=1 << 20)] | None = None
    max_buffer: Annotated[ByteSize, Field(ge=1 << 20)] | None = None
    local_memory: Annotated[ByteSize, Field(ge=1 << 10)] | None = None


def requested() -> Lowering:
    """Raises HashrigError if the variable cannot be read."""
    text = os.environ.get(VARIABLE, "")
    pairs = (part.partition("=") for part in re.split(r"[,;]", text) if part.strip())
    try:
        return Lowering.model_validate({name.strip().lower(): value.strip() for name, _, value in pairs})
    except ValidationError as error:
        key = printable(error.errors()[0]["loc"][0])
        raise HashrigError(f"{VARIABLE}: cannot use '{key}' as given; write it like {_EXAMPLE}") from None


def lowered(info: DeviceInfo, wanted: Lowering) -> DeviceInfo:
    """No limit is raised. The name changes with the limits, which keeps tuning and measured rates apart."""
    real = info.limits
    total = min(info.total_memory, int(wanted.memory or info.total_memory))
    # Drivers report a fixed part of the memory as the largest buffer.
    max_buffer = int(wanted.max_buffer or real.max_buffer * total // max(1, info.total_memory))
    major, minor = map(int, wanted.capability.split(".")) if wanted.capability else real.compute_capability
    limits = replace(
        real,
        memory=min(real.memory, usable_memory(total)),
        max_buffer=min(real.max_buffer, max_buffer),
        local_memory=min(real.local_memory, int(wanted.local_memory or real.local_memory)),
        compute_capability=min(real.compute_capability, (major, minor)),
    )
    if limits == real:
        return info
    capability = ["{}.{}".format(*limits.compute_capability)] if limits.vendor == "nvidia" else []
    shown = ", ".join([*capability, format_bytes(total), format_bytes(limits.local_memory)])
    return replace(info, name=f"{info.name} (as {shown})", limits=limits, total_memory=total)
