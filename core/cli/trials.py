"""Chooses the trials of `selftest`, `bench` and `tune`. A trial is one algorithm on one device."""

import contextlib
import signal
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hashrig.algorithm.choices import Choices
from hashrig.algorithm.record import Algorithm
from hashrig.algorithm.registry import installed_plugins, unit_of
from hashrig.cli.device_choice import choose_devices
from hashrig.cli.flags import split_assignment
from hashrig.cli.output import say
from hashrig.devices.info import DeviceInfo
from hashrig.devices.trials.trial import Trial
from hashrig.errors import HashrigError
from hashrig.process.calls import SILENCE_LIMIT, TrialProcess
from hashrig.text import printable


def choose_algorithms(names: Sequence[str] | None) -> list[Algorithm]:
    registry = installed_plugins()
    if names:
        return list({algorithm.name: algorithm for algorithm in map(registry.algorithm, names)}.values())
    for problem in registry.problems:
        say(f"warning: plugin '{problem.plugin}': {problem.reason}")
    if not registry.algorithms:
        raise HashrigError("no algorithm is installed")
    return list(registry.algorithms.values())


def choose_trials(
    algorithms: Sequence[Algorithm],
    selectors: Sequence[str] | None,
    assignments: Sequence[str] | None,
    kernel: Path | None,
) -> list[Trial]:
    """Each algorithm on each device, in the order of the devices."""
    # SIGTERM unwinds like Ctrl-C, so that children are stopped.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if kernel and len(algorithms) > 1:
        raise HashrigError("--kernel is for one algorithm; name it with --algorithm")
    tunings = _tunings(algorithms, assignments or ())
    return [
        Trial(device, algorithm.name, Choices(tuning, kernel=kernel))
        for device in choose_devices(selectors)
        for algorithm, tuning in zip(algorithms, tunings, strict=True)
    ]


def _tunings(algorithms: Sequence[Algorithm], assignments: Sequence[str]) -> list[dict[str, int | str]]:
    """Each option goes to the algorithms that have it, and must suit at least one."""
    tunings: list[dict[str, int | str]] = [{} for _ in algorithms]
    for assignment in assignments:
        name, value = split_assignment(assignment, "NAME=VALUE")
        declared = [name in {option.name for option in algorithm.options} for algorithm in algorithms]
        for algorithm, tuning, has in zip(algorithms, tunings, declared, strict=True):
            try:
                tuning |= algorithm.parse_tuning({name: value}) if has or not any(declared) else {}
            except ValueError as error:
                raise HashrigError(f"--set {printable(assignment)} for {algorithm.name}: {error}") from error
    return tunings


def with_version_rolling(trials: Sequence[Trial]) -> list[Trial]:
    """The trials, each repeated with version rolling where the algorithm has it."""
    return [
        replace(trial, version_rolling=rolling)
        for trial in trials
        for rolling in (False, True)
        if not rolling or trial.algorithm.format.version_rolling
    ]


def at_epoch(trial: Trial, epoch: int | None) -> Trial:
    return (
        replace(trial, epoch=epoch)
        if epoch is not None and trial.algorithm.dataset
        else trial.at_usual_epoch()
    )


def device_label(device: DeviceInfo) -> str:
    return f"{device.index} {device.name}"


def describe(trial: Trial) -> dict[str, object]:
    """The keys that every JSON result starts with."""
    return {
        "device": trial.device.id,
        "device_name": trial.device.name,
        "driver": trial.device.driver,
        "algorithm": trial.name,
        "unit": unit_of(trial.name),
        "version_rolling": trial.version_rolling,
        "small": trial.small,
    }


@contextlib.contextmanager
def announced_process(trial: Trial, silence_limit: float = SILENCE_LIMIT) -> Iterator[TrialProcess]:
    small = ", with small settings since it is a CPU" if trial.small else ""
    say(f"{trial.label} on {device_label(trial.device)}{small}")
    with TrialProcess(lambda text: say(f"  note: {text}"), silence_limit) as process:
        yield process
