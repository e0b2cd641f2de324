"""Which checks an algorithm gets."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from unittest import SkipTest

from hashrig.algorithm import Algorithm, KnownAnswer, Plan, PlanError
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.plan import PATH, Tuning
from hashrig.algorithm.registry import installed_plugins
from hashrig.devices.info import DeviceInfo, SelfTestError
from hashrig.devices.runtime.planning import plan_spec
from hashrig.devices.trials.trial import host_hasher, open_device
from hashrig.devices.trials.vector_checks import Check, misfit
from hashrig.testing.conformance import datasets, oclgrind, planners, searches, solvers
from hashrig.testing.conformance.kernel import LoadedKernel, default_device, small, some_work
from hashrig.testing.conformance.verdict import Nonconformity, require


@dataclass(frozen=True)
class Case:
    """One check. It pickles, so that it can run in another process."""

    name: str
    run: Callable[[], None] = field(repr=False)
    """Raises a HashrigError if it fails, and `unittest.SkipTest` if it cannot run here."""
    long: bool = False
    """Whether it needs a kernel or a whole cache of its own."""

    def __str__(self) -> str:
        return self.name


def outcome(case: Case) -> Check:
    """Run a case in a `TrialProcess`, which reports any other error itself."""
    try:
        case.run()
    except SkipTest as reason:
        return Check(case.name, "skipped", str(reason))
    except (Nonconformity, SelfTestError) as fault:
        return Check(case.name, "failed", str(fault))
    return Check(case.name, "ok")


def cases(name: str, device: DeviceInfo | None = None) -> list[Case]:
    """Every check of an installed algorithm, on `device` or the one that HASHRIG_TEST_DEVICE names."""
    algorithm, device = installed_plugins().algorithm(name), device or default_device()
    name, paths = algorithm.name, _paths(algorithm, device)
    found = [Case("has known answers", partial(_has_answers, name))]
    found += [
        Case(f"checker: {answer.name}", partial(_checker, name, answer), long=bool(algorithm.dataset))
        for answer in algorithm.known_answers
    ]
    found.append(Case("planner: small and odd devices", partial(planners.odd_devices, name)))
    for path in paths:
        prefix, tuning = f"{path} " if len(paths) > 1 else "", {PATH.name: path}
        found += [Case(prefix + c.name, c.run, c.long) for c in _on_device(algorithm, device, tuning)]
    return found + [
        Case(f"Oclgrind{label}: races and overruns", partial(oclgrind.races_and_overruns, name, rolling))
        for rolling, label in _modes(algorithm)
    ]


def _plan(name: str, device: DeviceInfo, tuning: Tuning) -> Plan | None:
    """None if the planner fails. The planner's own check then says why."""
    with contextlib.suppress(Exception):
        return plan_spec(small(name), device.limits, some_work(small(name)), Choices(tuning)).plan()
    return None


def _paths(algorithm: Algorithm, device: DeviceInfo) -> list[str]:
    """Each kernel that the device can run, once."""
    own = [path for path in algorithm.paths if _plan(algorithm.name, device, {PATH.name: path})]
    return [*(own or ["fast"]), *(["portable"] if device.kind == "gpu" or own else [])]


def _modes(algorithm: Algorithm) -> list[tuple[bool, str]]:
    return [(False, ""), (True, " with version rolling")][: 1 + algorithm.format.version_rolling]


def _on_device(algorithm: Algorithm, device: DeviceInfo, tuning: Tuning) -> Iterator[Case]:
    where, gpu = (device.id, algorithm.name, tuning), device.kind == "gpu"
    plan = _plan(algorithm.name, device, tuning)
    checks = [*searches.FOR_EVERY_KERNEL]
    checks += [searches.carry_into_the_high_word] * (algorithm.format.nonce_bits > 32)
    checks += [searches.change_of_period] * bool(algorithm.period_blocks) + [searches.busy_device] * gpu
    checks += [searches.abandoned_batch] * bool(plan and plan.sliced)
    if plan and plan.solution_bytes:
        checks = [*solvers.FOR_EVERY_SOLVER]
    for rolling, label in _modes(algorithm):
        for check in checks:
            title = check.__name__.replace("_", " ")
            yield Case(f"kernel{label}: {title}", partial(_search, check, *where, rolling))
    if algorithm.dataset:
        yield Case(
            "dataset: one buffer and several", partial(_alone, datasets.one_buffer_and_several, *where)
        )
        for answer in algorithm.known_answers if gpu else ():
            for parts, buffers in (1, "one buffer"), (3, "three buffers"):
                run = partial(_alone, datasets.whole_dataset, *where, answer, parts)
                yield Case(f"dataset: {answer.name} in {buffers}", run)
    for option in algorithm.options:
        for value in option.values or (option.between or ())[:1]:
            run = partial(_alone, _variant, *where, option.name, value)
            yield Case(f"tuning: {option.name}={value}", run, long=True)


def _has_answers(name: str) -> None:
    require(
        installed_plugins().algorithm(name).known_answers,
        "with none, kernel and checker may be wrong together",
    )


def _checker(name: str, answer: KnownAnswer) -> None:
    host = host_hasher(name, False)
    problem = misfit(host.algorithm, answer)
    require(not problem, str(problem))
    fault = host.answer_fault(answer)
    require(not fault, f"header {answer.work.header.hex()} nonce {answer.nonce:#x}: by the checker {fault}")


_loaded: dict[object, LoadedKernel] = {}
"""The last kernel, which the checks that follow one another share along with the checker's hashes."""


def _unload() -> None:
    while _loaded:
        _loaded.popitem()[1].searcher.close()


def _search(
    check: Callable[[LoadedKernel], None], device: str, name: str, tuning: Tuning, rolling: bool
) -> None:
    if (key := (device, name, *tuning.items(), rolling)) not in _loaded:
        _unload()
        _loaded[key] = LoadedKernel(small(name), tuning, rolling=rolling, device=open_device(device))
    check(_loaded[key])


def _alone(check: Callable[..., None], *arguments: object) -> None:
    """Run a check with no other kernel loaded."""
    _unload()
    check(*arguments)


def _variant(device: str, name: str, tuning: Tuning, option: str, value: int | str) -> None:
    """Tuning changes the speed of a kernel, never its hashes."""
    for rolling, _ in _modes(small(name)):
        try:
            kernel = LoadedKernel(
                small(name), {**tuning, option: value}, rolling=rolling, device=open_device(device)
            )
        except PlanError as refusal:
            raise SkipTest(str(refusal)) from refusal
        with kernel:
            kernel.agrees()
