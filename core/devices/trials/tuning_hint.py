"""The rate under which an untuned card is far below what its own ceilings allow."""

import contextlib
import hashlib

from pydantic import TypeAdapter, ValidationError

from hashrig import storage
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.record import Algorithm
from hashrig.devices.info import DeviceError
from hashrig.devices.runtime.device import Device
from hashrig.devices.trials.ceilings import Ceilings, measure_on

_FAR_BELOW = 1 / 3
"""Where memory limits scrypt, a perfect kernel reads at half the ceiling, since it also writes."""
_SECONDS = 0.4
_BUFFER_BYTES = 1 << 30
_JSON = TypeAdapter(Ceilings)


def lowest_good_rate(
    device: Device, algorithm: Algorithm, choices: Choices, version_rolling: bool
) -> float | None:
    """None where the ceilings say nothing: on a CPU, or with a kernel or options of the operator's."""
    cost = algorithm.cost
    if not (cost and cost.attainable and device.info.limits.gpu and choices == Choices()):
        return None
    if (ceilings := _remembered_ceilings(device)) is None:
        return None
    return _FAR_BELOW / max(ceilings.shares(cost, 1, version_rolling).values(), default=float("inf"))


def _remembered_ceilings(device: Device) -> Ceilings | None:
    """They are measured once for each model and driver, and never beside a kernel that is mining."""
    model = device.info.name, device.info.limits.compute_units, device.info.driver
    path = storage.cache_dir("ceilings") / f"{hashlib.sha256(repr(model).encode()).hexdigest()[:16]}.v1"
    with contextlib.suppress(ValidationError):
        return _JSON.validate_json(storage.read_sealed(path) or b"")
    if device.mining:
        return None
    try:
        ceilings = measure_on(device, _SECONDS, _BUFFER_BYTES)
    except DeviceError:
        return None
    with contextlib.suppress(OSError):
        storage.write_sealed(path, _JSON.dump_json(ceilings))
    return ceilings
