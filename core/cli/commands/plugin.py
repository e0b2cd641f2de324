"""`hashrig plugin`: the installed algorithms, and the kit for writing another."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hashrig.cli.output import JsonFlag, print_json, print_table
from hashrig.cli.trial_flags import DevicesFlag
from hashrig.text import printable

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="An algorithm.")]


def list_(as_json: JsonFlag = False) -> None:
    """List the algorithms with their options, and name any plugin that is broken."""
    from hashrig.algorithm.plan import PATH
    from hashrig.algorithm.registry import Registry

    registry = Registry()
    if as_json:
        algorithms = [
            {
                "name": algorithm.name,
                "plugin": registry.origins[key],
                "summary": algorithm.summary,
                "aliases": algorithm.aliases,
                "options": [asdict(option) for option in (PATH, *algorithm.options)],
            }
            for key, algorithm in registry.algorithms.items()
        ]
        print_json({"algorithms": algorithms, "problems": [asdict(problem) for problem in registry.problems]})
        return
    print_table(
        ["Algorithm", "Plugin", "Also called", "Options", "Summary"],
        (
            [
                algorithm.name,
                registry.origins[key],
                ", ".join(algorithm.aliases) or None,
                ", ".join(option.name for option in (PATH, *algorithm.options)),
                algorithm.summary,
            ]
            for key, algorithm in registry.algorithms.items()
        ),
    )
    for problem in registry.problems:
        print(f"broken: plugin '{problem.plugin}': {printable(problem.reason)}")


def source(name: NameArgument) -> None:
    """Print the source of an algorithm's search kernels, to start a kernel file of your own from."""
    from hashrig.algorithm.choices import Choices
    from hashrig.algorithm.plan import Limits
    from hashrig.algorithm.registry import Registry
    from hashrig.algorithm.work import Work
    from hashrig.devices.planning import make_recipe

    algorithm, roomy = Registry().algorithm(name), Limits(memory=64 << 30, max_buffer=64 << 30)
    plan = make_recipe(algorithm, roomy, Work(bytes(algorithm.format.header_bytes)), Choices()).plan()
    print("\n".join(dict.fromkeys(launch.program.source for launch in plan.search)), end="")


def new(name: NameArgument) -> None:
    """Write a working plugin into ./NAME, to put your own hash in."""
    from hashrig.testing.scaffold import write_plugin

    algorithm = write_plugin(name, Path(name))
    print(f"Wrote ./{name}. Next:\n  pip install -e ./{name}\n  hashrig plugin test {algorithm}")


def conform(
    name: NameArgument,
    devices: DevicesFlag = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Leave out the tuning variants and whole datasets' caches.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check that an algorithm keeps the plugin contract. Exit 1 if it does not."""
    from hashrig.cli import trials
    from hashrig.cli.rig import say
    from hashrig.devices.lab import Lab, TrialFailed
    from hashrig.devices.vector_checks import Check
    from hashrig.testing.conformance import cases, oclgrind
    from hashrig.testing.conformance.suite import outcome

    results: list[dict[str, str | None]] = []
    for trial in trials.choose_trials(trials.choose_algorithms([name]), devices, None, None):
        say(f"{trial.name} on {trials.device_label(trial.device)}")
        with Lab(say, oclgrind.TIMEOUT + 30) as lab:
            for case in [case for case in cases(name, trial.device) if not (quick and case.long)]:
                try:
                    check = lab.call(outcome, case)
                except TrialFailed as failure:
                    check = Check(case.name, "failed", str(failure))
                results.append({"device": trial.device.id} | asdict(check))
                if not as_json:
                    detail = f"\n{'':9}{printable(check.detail, 2000)}" if check.detail else ""
                    print(f"{check.status:9}{printable(check.name)}{detail}", flush=True)
    counts = Counter(result["status"] for result in results)
    if as_json:
        print_json({"ok": not counts["failed"], "checks": results})
    else:
        print(f"\n{counts['ok']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    raise typer.Exit(1 if counts["failed"] else 0)


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="List the algorithms, and write and test your own.", no_args_is_help=True)
    group.command("list")(list_)
    group.command()(source)
    group.command()(new)
    group.command("test")(conform)
    app.add_typer(group, name="plugin")
