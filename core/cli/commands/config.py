"""`hashrig config`: make, check, show and import config files."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hashrig.cli.output import print_json
from hashrig.text import printable

ConfigFile = Annotated[Path, typer.Argument(metavar="FILE", help="A rig's YAML config.")]


def init(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The new file.")] = Path("hashrig.yaml"),
) -> None:
    """Write a commented config to start from. Never replaces a file."""
    from hashrig.config.writing import example, write_new

    write_new(file, example())
    print(f"wrote {printable(file)}; put your pool and wallet in it")


def check(file: ConfigFile) -> None:
    """Name every mistake by file, line and key. Needs no device and no network."""
    from hashrig.algorithm.registry import Registry
    from hashrig.config import load_config

    pools = load_config(file, Registry()).pools
    algorithms = ", ".join(dict.fromkeys(pool.algorithm for pool in pools))
    print(f"{printable(file)} is valid: {len(pools)} pool{'s' if len(pools) > 1 else ''} ({algorithms})")


def show(
    file: ConfigFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of YAML.")] = False,
) -> None:
    """Print the config as hashrig understands it, with defaults filled in and secrets hidden."""
    from hashrig.algorithm.registry import Registry
    from hashrig.config import load_config
    from hashrig.config.writing import shown_values, to_yaml

    registry = Registry()
    values = shown_values(load_config(file, registry), registry)
    if as_json:
        print_json(values)
    else:
        print(to_yaml(values), end="")


def schema() -> None:
    """Print the JSON Schema of the config, for editors."""
    from hashrig.algorithm.registry import Registry
    from hashrig.config.writing import json_schema

    print_json(json_schema(Registry()))


def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The JSON config of sgminer or cgminer.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write this new file instead of printing.")
    ] = None,
    algorithm: Annotated[
        str | None, typer.Option("--algorithm", "-a", help="For the pools that name no algorithm.")
    ] = None,
) -> None:
    """Turn an sgminer or cgminer config into ours, and list what was left out."""
    from hashrig.algorithm.registry import Registry
    from hashrig.config.sgminer import import_config
    from hashrig.config.writing import to_yaml, write_new

    imported = import_config(file, Registry(), algorithm)
    if output:
        write_new(output, to_yaml(imported.values))
        print(f"wrote {printable(output)}")
    else:
        print(to_yaml(imported.values), end="", flush=True)
    for label, lines in (("left out", imported.left_out), ("note", imported.notes)):
        for line in lines:
            print(f"{label}: {printable(line, 1000)}", file=sys.stderr)


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Make, check, show and import config files.", no_args_is_help=True)
    for command in (init, check, show, schema, import_):
        group.command(command.__name__.rstrip("_"))(command)
    app.add_typer(group, name="config")
