"""Gets an algorithm running on a device, whatever the driver and its memory allow, and proves it right."""

from collections.abc import Callable
from dataclasses import replace

from hashrig.algorithm.choices import Choices
from hashrig.algorithm.dataset import Cache
from hashrig.algorithm.plan import PATH, DoesNotFit, PlanError
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.work import Work
from hashrig.devices import tuned
from hashrig.devices.info import DeviceError, OutOfMemory, SelfTestError
from hashrig.devices.pacing import fixed_batch
from hashrig.devices.planning import Recipe, epochs_left, make_recipe, memory_of
from hashrig.devices.runtime import Device
from hashrig.devices.searcher import Notice, Progress, Searcher, ignore
from hashrig.devices.selftest import known_answer_faults
from hashrig.text import format_bytes

OUTGROW_WARNING_EPOCHS = 8
_MAX_SHRINKS = 16


def load(
    device: Device,
    algorithm: Algorithm,
    work: Work,
    choices: Choices,
    *,
    cache: Cache | None = None,
    version_rolling: bool = False,
    progress: Progress = ignore,
    notice: Notice = ignore,
    prove: Callable[[Searcher], None] = ignore,
) -> Searcher:
    """A searcher that has passed the known answers and `prove`, which raises SelfTestError to refuse one.

    Raises PlanError (DoesNotFit among them) where trying again cannot help, and DeviceError where it might.
    Beside a plan that is mining, nothing is made smaller to fit, since it would stay small and slow.
    """
    recipe = make_recipe(algorithm, device.info.limits, work, choices, version_rolling)
    fixed_batch(recipe.plan(), device.info, choices)
    best, rate = tuned.apply(device.info, recipe, choices, notice)
    attempts = [(best, "")]
    if best != recipe:
        attempts.append((recipe, "the untuned kernel"))
    if recipe.own_source is None and recipe.vendor_path:
        kept = {k: v for k, v in recipe.request.tuning.items() if k == "concurrency"}
        portable = replace(recipe.request, tuning={**kept, PATH.name: "portable"})
        attempts.append((replace(recipe, request=portable), "the portable kernel"))
    while True:
        attempt, _ = attempts.pop(0)
        try:
            searcher = load_exactly(device, attempt, cache, progress, notice, prove)
            break
        except (DeviceError, DoesNotFit) as error:
            # Stored tuning may ask for more memory than is free now. The portable kernel needs no less.
            if not attempts or (isinstance(error, DoesNotFit) and (attempt == recipe or device.mining)):
                raise
            notice(f"{error}; trying {attempts[0][1]}")
    try:
        fixed_batch(searcher.plan, device.info, choices)
    except PlanError:
        searcher.close()
        raise
    searcher.expected_rate = rate if attempt is best else None
    if (left := epochs_left(recipe, OUTGROW_WARNING_EPOCHS)) is not None:
        notice(f"the {algorithm.name} dataset will outgrow this device after {left} more epochs")
    return searcher


def load_exactly(
    device: Device,
    recipe: Recipe,
    cache: Cache | None,
    progress: Progress = ignore,
    notice: Notice = ignore,
    prove: Callable[[Searcher], None] = ignore,
) -> Searcher:
    """This recipe's kernel and no other, tested."""
    searcher = _fit(device, recipe, cache, progress, notice)
    try:
        progress("self-test", 0.0)
        if faults := known_answer_faults(searcher):
            raise SelfTestError(f"the {recipe.algorithm.name} kernel failed its self-test: {faults[0]}")
        prove(searcher)
    except BaseException:
        searcher.close()
        raise
    return searcher


def _fit(device: Device, recipe: Recipe, cache: Cache | None, progress: Progress, notice: Notice) -> Searcher:
    """Reported limits are wrong in both directions, so start above them and shrink until one works."""
    reported = recipe.request.limits
    if recipe.request.epoch and reported.gpu:
        recipe = recipe.limited(replace(reported, max_buffer=max(reported.memory, reported.max_buffer)))
    if device.mining:
        # If there is no room beside the other plan, the load that replaces it needs no compiler.
        device.build_plan(plan := recipe.plan(), notice)
        # Some drivers would allow it, and move the other's buffers to the host's memory.
        if (both := memory_of(plan) + memory_of(device.mining)) > reported.memory:
            raise DoesNotFit(f"{recipe.algorithm.name}, with what is mining,", both, reported.memory)
    for _ in range(_MAX_SHRINKS):
        try:
            return Searcher(device, recipe, cache, progress, notice)
        except OutOfMemory as error:
            failure = error
        if (smaller := _shrink(recipe, reported.max_buffer)) is None:
            break
        if device.mining and smaller.request.limits != reported:
            break
        recipe, plan = smaller, smaller.plan()
        notice(f"{failure}; trying {format_bytes(memory_of(plan))} in {len(plan.buffers)} buffers")
    advice = f"not enough of it is free ({failure})"
    raise DoesNotFit(recipe.algorithm.name, memory_of(recipe.plan()), reported.memory, advice)


def _shrink(recipe: Recipe, reported_max_buffer: int) -> Recipe | None:
    """A recipe with less memory if the planner can do with less, or else with smaller buffers."""
    limits = recipe.request.limits
    sizes = [buffer.size for buffer in recipe.plan().buffers] or [0]
    split = reported_max_buffer if max(sizes) > reported_max_buffer else max(sizes) * 5 // 8
    for smaller in (replace(limits, memory=sum(sizes) * 3 // 4), replace(limits, max_buffer=split)):
        try:
            if recipe.limited(smaller).plan().buffers:
                return recipe.limited(smaller)
        except PlanError:
            continue
    return None
