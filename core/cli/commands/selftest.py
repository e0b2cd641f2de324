"""`hashrig selftest`: known answers through the host's checker and through each device."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hashrig.cli.flags import AlgorithmsFlag, DevicesFlag, JsonFlag, KernelFlag, SetFlag
from hashrig.cli.output import exit_with_checks, print_table, say
from hashrig.errors import HashrigError, describe_error

if TYPE_CHECKING:
    from hashrig.algorithm import Algorithm, KnownAnswer


def selftest(
    algorithms: AlgorithmsFlag = None,
    vectors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Known answers to use in place of the plugin's own.")
    ] = None,
    devices: DevicesFlag = None,
    assignments: SetFlag = None,
    kernel: KernelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the host's checker and each device's kernel against known answers. Exit 1 if any fails."""
    from hashrig.cli import trials
    from hashrig.devices.trials.vector_checks import Check, host_checks, kernel_checks
    from hashrig.process.calls import TrialProcess

    chosen, answers = _answers(algorithms, vectors)
    planned = trials.with_version_rolling(trials.choose_trials(chosen, devices, assignments, kernel))
    results: list[tuple[dict[str, object], list[str], Check]] = []
    with TrialProcess(say) as process:
        for name, known in answers.items():
            say(f"{name} on the host")
            where: dict[str, object] = {"device": "host", "algorithm": name}
            results += [(where, ["host", name], check) for check in host_checks(process, name, known)]
    for trial in planned:
        with trials.announced_process(trial) as process:
            try:
                checks = list(kernel_checks(process, trial, answers[trial.name]))
            except Exception as error:
                checks = [Check("plan", "failed", describe_error(error))]
        results += [
            (trials.describe(trial), [trials.device_label(trial.device), trial.label], c) for c in checks
        ]
    if not as_json:
        rows = ([*cells, check.name, check.status, check.detail] for _, cells, check in results)
        print_table(["Device", "Algorithm", "Check", "Result", "Detail"], rows)
    exit_with_checks([keys | asdict(check) for keys, _, check in results], as_json)


def _answers(
    names: list[str] | None, file: Path | None
) -> tuple[list["Algorithm"], dict[str, tuple["KnownAnswer", ...]]]:
    """A file is for the algorithm that it names, unless the operator names another."""
    from hashrig.algorithm.vectors import read_document, read_vectors
    from hashrig.cli.trials import choose_algorithms
    from hashrig.devices.trials.vector_checks import misfit

    if file is None:
        chosen = choose_algorithms(names)
        return chosen, {algorithm.name: algorithm.known_answers for algorithm in chosen}
    chosen = choose_algorithms(names or [read_document(file)[0]])
    answers = {algorithm.name: read_vectors(file, algorithm.parse_vectors)[1] for algorithm in chosen}
    for algorithm in chosen:
        for number, answer in enumerate(answers[algorithm.name], 1):
            if problem := misfit(algorithm, answer):
                raise HashrigError(f"{file}: vector {number} does not fit: {problem}")
    return chosen, answers
