"""`hashrig plugin`: the installed algorithms, and the kit for writing another."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hashrig.cli.flags import DevicesFlag, JsonFlag
from hashrig.cli.output import exit_with_checks, print_json, print_table, say
from hashrig.text import printable

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="An algorithm.")]

group = typer.Typer(help="List the algorithms, and write and test your own.")


@group.command("list")
def list_(as_json: JsonFlag = False) -> None:
    """List the algorithms with their options, and name any plugin that is broken."""
    from hashrig.algorithm.registry import installed_plugins

    registry = installed_plugins()
    if as_json:
        algorithms = [
            {
                "name": algorithm.name,
                "plugin": registry.origins[key],
                "summary": algorithm.summary,
                "aliases": algorithm.aliases,
                "tickers": algorithm.tickers,
                "options": [asdict(option) for option in algorithm.all_options],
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
                ", ".join((*algorithm.tickers, *algorithm.aliases)) or None,
                ", ".join(option.name for option in algorithm.all_options),
                algorithm.summary,
            ]
            for key, algorithm in registry.algorithms.items()
        ),
    )
    for problem in registry.problems:
        print(f"broken: plugin '{problem.plugin}': {printable(problem.reason)}")


@group.command()
def source(name: NameArgument) -> None:
    """Print the source of an algorithm's search kernels, to start a kernel file of your own from."""
    from hashrig.algorithm.choices import Choices
    from hashrig.algorithm.plan import Limits
    from hashrig.algorithm.registry import installed_plugins
    from hashrig.algorithm.work import Work
    from hashrig.devices.runtime.planning import plan_spec

    algorithm, limits = installed_plugins().algorithm(name), Limits(memory=64 << 30, max_buffer=64 << 30)
    plan = plan_spec(algorithm, limits, Work(bytes(algorithm.format.header_bytes)), Choices()).plan()
    print("\n".join(dict.fromkeys(launch.program.source for launch in plan.search)), end="")


@group.command()
def new(name: NameArgument) -> None:
    """Write a working plugin into ./NAME, to put your own hash in."""
    from hashrig.testing.scaffold import write_plugin

    algorithm = write_plugin(name, Path(name))
    print(f"Wrote ./{name}. Next:\n  pip install -e ./{name}\n  hashrig plugin test {algorithm}")


@group.command("test")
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
    from hashrig.devices.trials.vector_checks import Check
    from hashrig.process.calls import ChildFailed, TrialProcess
    from hashrig.testing.conformance import cases, oclgrind
    from hashrig.testing.conformance.suite import outcome

    results: list[dict[str, str | None]] = []
    for trial in trials.choose_trials(trials.choose_algorithms([name]), devices, None, None):
        say(f"{trial.name} on {trials.device_label(trial.device)}")
        with TrialProcess(say, oclgrind.TIMEOUT + 30) as process:
            for case in [case for case in cases(name, trial.device) if not (quick and case.long)]:
                try:
                    check = process.call(outcome, case)
                except ChildFailed as failure:
                    check = Check(case.name, "failed", str(failure))
                results.append({"device": trial.device.id} | asdict(check))
                if not as_json:
                    detail = f"\n{'':9}{printable(check.detail, 2000)}" if check.detail else ""
                    print(f"{check.status:9}{printable(check.name)}{detail}", flush=True)
    exit_with_checks(results, as_json)
