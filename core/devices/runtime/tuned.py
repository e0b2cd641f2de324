"""Stores what `hashrig tune` found: one JSON file for each device model and algorithm."""

import hashlib
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field, ValidationError

from hashrig import storage
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.plan import PATH, PlanError, Tuning
from hashrig.devices.info import DeviceInfo
from hashrig.devices.runtime.pacing import fixed_batch
from hashrig.devices.runtime.planning import PlanSpec
from hashrig.errors import HashrigError

if TYPE_CHECKING:
    from hashrig.devices.runtime.searcher import Notice

_COMPARABLE = 2
"""A rate says nothing about a dataset that is more than this many times larger."""
_PREFIX = files(__package__).joinpath("tuning_v1_prefix.cl").read_text(encoding="utf-8").partition("\n")[2]
"""It stands in the hash in place of today's prelude, so that an edit of the prelude keeps stored tuning."""


class Tuned(BaseModel, frozen=True):
    version: Literal[1] = 1
    device: str
    driver: str
    algorithm: str
    source: str
    """A hash of the kernel's source."""
    tuning: dict[str, int | str]
    rate: float = Field(gt=0, allow_inf_nan=False)
    dataset_bytes: int = 0
    """The size of the dataset that `rate` was measured on."""


def path_for(info: DeviceInfo, spec: PlanSpec) -> Path:
    model = (info.name, info.limits.compute_units, round(info.total_memory / 2**30) * info.limits.gpu)
    key = hashlib.sha256(repr((model, spec.own_source)).encode()).hexdigest()[:12]
    rolling = "-rolling" if spec.request.version_rolling else ""
    return storage.state_dir("tuning") / f"{spec.algorithm.name}{rolling}-{key}.json"


def _source_hash(spec: PlanSpec) -> str:
    plan = replace(spec, request=replace(spec.request, tuning={}, period=0)).plan()
    return hashlib.sha256("".join([_PREFIX, *(k.program.source for k in plan.search)]).encode()).hexdigest()


def _dataset_bytes(spec: PlanSpec) -> int:
    return spec.request.epoch.dataset_bytes if spec.request.epoch else 0


def save(info: DeviceInfo, spec: PlanSpec, tuning: Tuning, rate: float) -> Path:
    record = Tuned(
        device=info.name,
        driver=info.driver,
        algorithm=spec.algorithm.name,
        source=_source_hash(spec),
        tuning=dict(tuning),
        rate=rate,
        dataset_bytes=_dataset_bytes(spec),
    )
    path = path_for(info, spec)
    try:
        storage.write_atomically(path, record.model_dump_json(indent=2).encode())
    except OSError as error:
        raise HashrigError(f"cannot store the tuning {dict(tuning)} in {path}: {error.strerror}") from error
    return path


def apply(
    info: DeviceInfo, spec: PlanSpec, choices: Choices, notice: "Notice"
) -> tuple[PlanSpec, float | None]:
    """The spec with stored tuning under the operator's own, and the rate to expect if that is known."""
    path, own = path_for(info, spec), spec.request.tuning
    again = f"run `hashrig tune -a {spec.algorithm.name}` again"
    try:
        stored = Tuned.model_validate_json(path.read_bytes())
        fixed = (choices.batch_size, choices.intensity, choices.xintensity) != (None, None, None)
        rate = None if fixed or _dataset_bytes(spec) > _COMPARABLE * stored.dataset_bytes else stored.rate
        if stored.driver != info.driver:
            notice(
                f"the driver changed from {stored.driver} to {info.driver}, "
                f"so stored tuning is not used; {again}"
            )
            # The old rate still stands as a yardstick: a driver update can make a kernel much slower.
            return spec, None if own else rate
        if stored.source not in (_source_hash(spec), *spec.algorithm.earlier_sources):
            notice(f"the kernel changed, so stored tuning is not used; {again}")
            return spec, None
        stored_path = stored.tuning.get(PATH.name, "fast")
        if own.get(PATH.name, stored_path) != stored_path:
            return spec, None
        best = spec.tuned({**spec.algorithm.parse_tuning(stored.tuning), **own})
        fixed_batch(best.plan(), info, choices)
    except FileNotFoundError:
        return spec, None
    except (OSError, ValidationError, ValueError, PlanError):
        notice(f"the stored tuning in {path} is damaged or does not apply, so it is not used; {again}")
        return spec, None
    return best, rate if best.request.tuning == stored.tuning else None
