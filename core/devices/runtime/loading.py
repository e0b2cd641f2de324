"""Loads an algorithm on a device, with the fallbacks that its driver and memory need, and tests it."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from hashrig.algorithm.choices import Choices
from hashrig.algorithm.dataset import Cache
from hashrig.algorithm.host import CacheFile
from hashrig.algorithm.plan import PATH, DoesNotFit, PlanError
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.work import Work
from hashrig.devices.info import DeviceError, OutOfMemory, SelfTestError
from hashrig.devices.runtime import kernel_cache, tuned
from hashrig.devices.runtime.device import Device
from hashrig.devices.runtime.pacing import fixed_batch
from hashrig.devices.runtime.planning import PlanSpec, epochs_left, memory_of, plan_spec
from hashrig.devices.runtime.searcher import Notice, Progress, Searcher, ignore
from hashrig.devices.runtime.selftest import known_answer_faults
from hashrig.text import counted, format_bytes

OUTGROW_WARNING_EPOCHS = 8
OUTGROW_WARNING_DAYS = 30
"""The warning for a dataset whose epochs are short."""
_MAX_SHRINKS = 16


def load(
    device: Device,
    algorithm: Algorithm,
    work: Work,
    choices: Choices,
    *,
    cache: Cache | CacheFile | None = None,
    version_rolling: bool = False,
    progress: Progress = ignore,
    notice: Notice = ignore,
    test: Callable[[Searcher], None] = ignore,
) -> Searcher:
    """A searcher that has passed the known answers and `test`, which raises SelfTestError to refuse one.

    Raises PlanError (DoesNotFit among them) where trying again cannot help, and DeviceError where it might.
    Beside a plan that is mining, nothing is made smaller to fit, since it would stay small and slow.
    """
    spec = plan_spec(algorithm, device.info.limits, work, choices, version_rolling)
    fixed_batch(spec.plan(), device.info, choices)
    best, rate = tuned.apply(device.info, spec, choices, notice)
    attempts = [(best, "")]
    if best != spec:
        attempts.append((spec, "the untuned kernel"))
    if spec.own_source is None:
        attempts += [
            (slower, f"the {slower.request.tuning[PATH.name]} kernel") for slower in spec.slower_paths()
        ]
    while True:
        attempt, _ = attempts.pop(0)
        try:
            with _first_launches(device, algorithm):
                searcher = load_exactly(device, attempt, cache, progress, notice, test)
            break
        except (DeviceError, DoesNotFit) as error:
            # Stored tuning may ask for more memory than is free now. The portable kernel needs no less.
            if not attempts or (isinstance(error, DoesNotFit) and (attempt == spec or device.mining)):
                raise
            notice(f"{error}; trying {attempts[0][1]}")
    try:
        fixed_batch(searcher.plan, device.info, choices)
    except PlanError:
        searcher.close()
        raise
    searcher.expected_rate = rate if attempt is best else None
    if when := _outgrown(spec, work):
        notice(f"the {algorithm.name} dataset will outgrow this device {when}")
    return searcher


def _outgrown(spec: PlanSpec, work: Work) -> str | None:
    """When the dataset will no longer fit, if that is soon."""
    if (dataset := spec.algorithm.dataset) is None:
        return None
    days = dataset.epoch_seconds / 86400
    horizon = dataset.later(work, int(OUTGROW_WARNING_DAYS / days) if days else OUTGROW_WARNING_EPOCHS)
    if (left := epochs_left(spec, horizon.epoch - work.epoch)) is None:
        return None
    return f"within {counted(int(left * days) + 1, 'day')}" if days else f"after {left} more epochs"


def _first_launches(device: Device, algorithm: Algorithm) -> contextlib.AbstractContextManager[None]:
    """A CPU runtime compiles at a kernel's first launch, so equal devices take turns at the whole load."""
    if device.info.kind == "gpu":
        return contextlib.nullcontext()
    return kernel_cache.one_at_a_time("load", algorithm.name)


def load_exactly(
    device: Device,
    spec: PlanSpec,
    cache: Cache | CacheFile | None,
    progress: Progress = ignore,
    notice: Notice = ignore,
    test: Callable[[Searcher], None] = ignore,
) -> Searcher:
    """Load and test this kernel, with no fallback to another."""
    searcher = _fit(device, spec, cache, progress, notice)
    try:
        progress("self-test", 0.0)
        if faults := known_answer_faults(searcher):
            raise SelfTestError(f"the {spec.algorithm.name} kernel failed its self-test: {faults[0]}")
        test(searcher)
    except BaseException:
        searcher.close()
        raise
    return searcher


def _fit(
    device: Device, spec: PlanSpec, cache: Cache | CacheFile | None, progress: Progress, notice: Notice
) -> Searcher:
    """Reported limits are wrong in both directions, so start above them and shrink until one works."""
    reported = spec.request.limits
    if spec.request.epoch and reported.gpu:
        spec = spec.limited(replace(reported, max_buffer=max(reported.memory, reported.max_buffer)))
    if device.mining:
        # If there is no room beside the other plan, the load that replaces it needs no compiler.
        device.build_plan(plan := spec.plan(), notice)
        # Some drivers would allow it, and move the other's buffers to the host's memory.
        if (both := memory_of(plan) + memory_of(device.mining)) > reported.memory:
            raise DoesNotFit(f"{spec.algorithm.name}, with what is mining,", both, reported.memory)
    for _ in range(_MAX_SHRINKS):
        try:
            return Searcher(device, spec, cache, progress, notice)
        except OutOfMemory as error:
            failure = str(error)  # The error itself would keep the searcher alive, in a cycle.
        if (smaller := _shrink(spec, reported.max_buffer)) is None:
            break
        if device.mining and smaller.request.limits != reported:
            break
        spec, plan = smaller, smaller.plan()
        notice(f"{failure}; trying {format_bytes(memory_of(plan))} in {len(plan.buffers)} buffers")
    advice = f"not enough of it is free ({failure})"
    raise DoesNotFit(spec.algorithm.name, memory_of(spec.plan()), reported.memory, advice)


def _shrink(spec: PlanSpec, reported_max_buffer: int) -> PlanSpec | None:
    """A spec with less memory if the planner can do with less, or else with smaller buffers."""
    limits = spec.request.limits
    sizes = [buffer.size for buffer in spec.plan().buffers] or [0]
    split = reported_max_buffer if max(sizes) > reported_max_buffer else max(sizes) * 5 // 8
    for smaller in (replace(limits, memory=sum(sizes) * 3 // 4), replace(limits, max_buffer=split)):
        try:
            if spec.limited(smaller).plan().buffers:
                return spec.limited(smaller)
        except PlanError:
            continue
    return None
