"""`hashrig plugin`: the installed algorithms, and their kernels."""

from dataclasses import asdict
from typing import Annotated

import typer

from hashrig.cli.output import JsonFlag, print_json, print_table
from hashrig.text import printable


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


def source(name: Annotated[str, typer.Argument(metavar="NAME", help="An algorithm.")]) -> None:
    """Print the source of an algorithm's search kernels, to start a kernel file of your own from."""
    from hashrig.algorithm.choices import Choices
    from hashrig.algorithm.plan import Limits
    from hashrig.algorithm.registry import Registry
    from hashrig.algorithm.work import Work
    from hashrig.devices.planning import make_recipe

    algorithm, roomy = Registry().algorithm(name), Limits(memory=64 << 30, max_buffer=64 << 30)
    plan = make_recipe(algorithm, roomy, Work(bytes(algorithm.format.header_bytes)), Choices()).plan()
    print("\n".join(dict.fromkeys(launch.program.source for launch in plan.search)), end="")


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="List the algorithms, and show their kernels.", no_args_is_help=True)
    group.command("list")(list_)
    group.command()(source)
    app.add_typer(group, name="plugin")
