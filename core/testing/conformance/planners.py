"""A planner, over made-up devices from 128 MiB to 192 GiB. Needs no driver."""

import random
from collections.abc import Iterator
from typing import get_args

from hashrig.algorithm import Algorithm, DoesNotFit, Limits, Option, Plan, PlanError, Work
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.plan import MAX_HEADERS, Role, Tuning, Vendor
from hashrig.algorithm.registry import installed_plugins
from hashrig.devices.runtime.planning import PlanSpec, launches_of, plan_spec
from hashrig.testing.conformance.verdict import Nonconformity, require

_MIB = 1 << 20
_CONSTANT_BYTES = 65536
_DEVICES = 200
_EPOCHS = 1200
_VENDORS: tuple[Vendor, ...] = ("nvidia", "amd", "intel", "apple", "other")


def odd_device(chance: random.Random) -> Limits:
    memory = min(
        192 << 30,
        chance.choice([128 * _MIB, chance.randint(128 * _MIB, 256 * _MIB)]) << chance.randint(0, 10),
    )
    vendor = chance.choice(_VENDORS)
    return Limits(
        memory=memory,
        max_buffer=memory // chance.choice([1, 2, 4, 7]),
        local_memory=chance.choice([16384, 32768, 49152, 65536, 2 * _MIB]),
        max_work_group=chance.choice([64, 192, 256, 1024, 8192]),
        compute_units=chance.choice([1, chance.randint(2, 512)]),
        address_bits=chance.choice([64, 32]),
        gpu=vendor != "other",
        vendor=vendor,
        compute_capability=(chance.randint(3, 12), 0) if vendor == "nvidia" else (0, 0),
    )


def _value(chance: random.Random, option: Option) -> int | str:
    if option.between is None:
        return chance.choice(option.values)
    low, high = option.between
    return chance.randint(low, chance.choice([low, min(high, low + 100_000), high]))


def _work(chance: random.Random, algorithm: Algorithm) -> Work:
    epoch = chance.randint(0, _EPOCHS)
    try:
        if algorithm.dataset:
            algorithm.dataset.epoch(epoch)
    except ValueError:
        epoch = 0
    return Work(bytes(algorithm.format.header_bytes), epoch)


def check_fit(plan: Plan, spec: PlanSpec) -> None:
    limits, epoch = spec.request.limits, spec.request.epoch
    sizes = {buffer.name: buffer.size for buffer in plan.buffers}
    require(len(sizes) == len(plan.buffers), "two buffers have one name")
    require(sum(sizes.values()) <= min(limits.memory, 2**limits.address_bits - 1), "the buffers do not fit")
    require(all(0 < size <= limits.max_buffer for size in sizes.values()), "a buffer is empty or too large")
    most_headers = MAX_HEADERS if spec.request.version_rolling else 1
    require(1 <= plan.headers <= most_headers, f"headers is {plan.headers}, not from 1 to {most_headers}")
    require(1 <= plan.batch_step <= plan.max_batch, "batch_step is not from 1 to max_batch")
    least_bits = 0 if plan.solution_bytes else 1
    require(least_bits <= plan.prefix_bits <= 64, f"prefix_bits is not from {least_bits} to 64")
    require(plan.solution_bytes % 4 == 0, "solution_bytes is not a multiple of 4")
    require(plan.headers == 1 or not plan.solution_bytes, "a solver cannot roll versions")
    for buffer in plan.buffers:
        require(
            buffer.role in get_args(Role), f"the buffer '{buffer.name}' has the unknown role {buffer.role!r}"
        )
    _check_arguments(plan, spec.algorithm, limits.argument_bytes)
    for launch in launches_of(plan):
        require(launch.work_group <= limits.max_work_group, f"'{launch.kernel}' has too large a work-group")
        require(set(launch.buffers) <= set(sizes), f"'{launch.kernel}' names a buffer that is not planned")
    for launch in plan.search:
        require(launch.global_size(plan.max_batch) < 2**32, f"'{launch.kernel}' has 2^32 work items or more")
    held = sum(buffer.size for buffer in plan.buffers if buffer.role == "dataset")
    require(not epoch or held >= epoch.dataset_bytes, "the dataset's buffers are shorter than the dataset")


def _check_arguments(plan: Plan, algorithm: Algorithm, most_bytes: int) -> None:
    job = len(plan.prepare([bytes(algorithm.format.header_bytes)] * plan.headers))
    if plan.job_memory != "argument":
        fits = plan.job_memory == "global" or job <= _CONSTANT_BYTES
        require(
            fits,
            f'the job has {job:,} bytes, and constant memory may hold only {_CONSTANT_BYTES:,}; use "global"',
        )
        return
    launches = [(launch, job + 32) for launch in plan.search] + [(launch, job + 8) for launch in plan.per_job]
    for launch, standard in launches + [(setup.launch, len(setup.job) + 8) for setup in plan.setup]:
        size = standard + 8 * len(launch.buffers) + 4 * len(launch.numbers)
        require(
            size <= most_bytes,
            f"'{launch.kernel}' has {size:,} bytes of arguments, and OpenCL guarantees only "
            f"{most_bytes:,}; set `Plan.job_memory`",
        )


def _follow_advice(spec: PlanSpec) -> tuple[PlanSpec, Plan | PlanError]:
    for _ in range(len(spec.algorithm.options) + 2):
        try:
            return spec, spec.plan()
        except PlanError as error:
            refusal = error
        require(not isinstance(refusal, DoesNotFit) or refusal.needs > refusal.has, f"it fits: {refusal}")
        if not refusal.largest:
            return spec, refusal
        spec = spec.tuned(dict([refusal.largest]))
    raise Nonconformity(f"the advice leads nowhere: {refusal}")


def _judged(
    algorithm: Algorithm, limits: Limits, work: Work, tuning: Tuning, rolling: bool
) -> tuple[PlanSpec, Plan | PlanError]:
    spec, plan = _follow_advice(plan_spec(algorithm, limits, work, Choices(tuning), rolling))
    if isinstance(plan, Plan):
        check_fit(plan, spec)
        again = plan_spec(algorithm, limits, work, Choices(plan.tuning), rolling).plan()
        require(
            (again.search, again.buffers) == (plan.search, plan.buffers), "its own tuning gives another plan"
        )
    elif not tuning:
        require(isinstance(plan, DoesNotFit), f"the defaults are refused: {plan}")
    return spec, plan


def sweep(algorithm: Algorithm) -> Iterator[tuple[PlanSpec, Plan | PlanError]]:
    """Plans that have been checked, and refusals that gave no advice to follow."""
    chance = random.Random(algorithm.name)
    for _ in range(_DEVICES):
        limits, work = odd_device(chance), _work(chance, algorithm)
        chosen = {o.name: _value(chance, o) for o in algorithm.all_options if chance.random() < 0.5}
        for tuning in {}, chosen:
            try:
                outcome = _judged(algorithm, limits, work, tuning, chance.random() < 0.5)
            except Exception as error:
                kind = "" if isinstance(error, Nonconformity) else f"{type(error).__name__}: "
                raise Nonconformity(
                    f"{kind}{error}, with {tuning} at epoch {work.epoch} on {limits}"
                ) from error
            yield outcome


def odd_devices(name: str) -> None:
    outcomes = [outcome for _, outcome in sweep(installed_plugins().algorithm(name))]
    require(any(isinstance(outcome, Plan) for outcome in outcomes), f"no device gets a plan: {outcomes[0]}")
