"""`hashrig selftest`: known answers through the host's checker and through each device."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hashrig.cli.output import JsonFlag, print_json, print_table
from hashrig.cli.trial_flags import AlgorithmsFlag, DevicesFlag, KernelFlag, SetFlag
from hashrig.errors import HashrigError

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
    from hashrig.cli.rig import say
    from hashrig.devices.lab import Lab
    from hashrig.devices.vector_checks import Check, host_checks, kernel_checks

    chosen, answers = _answers(algorithms, vectors)
    planned = trials.with_version_rolling(trials.choose_trials(chosen, devices, assignments, kernel))
    results: list[tuple[dict[str, object], list[str], Check]] = []
    with Lab(say) as lab:
        for name, known in answers.items():
            say(f"{name} on the host")
            where: dict[str, object] = {"device": "host", "algorithm": name}
            results += [(where, ["host", name], check) for check in host_checks(lab, name, known)]
    for trial in planned:
        with trials.announced_lab(trial) as lab:
            try:
                checks = list(kernel_checks(lab, trial, answers[trial.name]))
            except Exception as error:
                checks = [Check("plan", "failed", trials.reason(error))]
        results += [
            (trials.describe(trial), [trials.device_label(trial.device), trial.label], c) for c in checks
        ]
    counts = Counter(check.status for *_, check in results)
    if as_json:
        print_json({"ok": not counts["failed"], "checks": [keys | asdict(c) for keys, _, c in results]})
    else:
        rows = ([*cells, check.name, check.status, check.detail] for _, cells, check in results)
        print_table(["Device", "Algorithm", "Check", "Result", "Detail"], rows)
        print(f"\n{counts['ok']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    raise typer.Exit(1 if counts["failed"] else 0)


def _answers(
    names: list[str] | None, file: Path | None
) -> tuple[list["Algorithm"], dict[str, tuple["KnownAnswer", ...]]]:
    """A file is for the algorithm that it names, unless the operator names another."""
    from hashrig.algorithm import read_vectors
    from hashrig.cli.trials import choose_algorithms
    from hashrig.devices.vector_checks import misfit

    if file is None:
        chosen = choose_algorithms(names)
        return chosen, {algorithm.name: algorithm.known_answers for algorithm in chosen}
    named, answers = read_vectors(file)
    chosen = choose_algorithms(names or [named])
    for algorithm in chosen:
        for number, answer in enumerate(answers, 1):
            if problem := misfit(algorithm, answer):
                raise HashrigError(f"{file}: vector {number} does not fit: {problem}")
    return chosen, {algorithm.name: answers for algorithm in chosen}


def register(app: typer.Typer) -> None:
    app.command()(selftest)
