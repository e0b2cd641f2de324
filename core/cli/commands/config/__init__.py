"""`hashrig config`: make, check, show and import config files."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hashrig.cli.flags import DEFAULT_CONFIG
from hashrig.cli.output import print_json, print_table
from hashrig.cli.pasted_flags import TakesPastedLine, pasted_words
from hashrig.text import counted, printable

if TYPE_CHECKING:
    from hashrig.config.document import Fault
    from hashrig.config.provenance import ValueOrigin

_NOTES_SHOWN = 20

ConfigFile = Annotated[Path, typer.Argument(metavar="FILE", help="A rig's YAML config.")]

group = typer.Typer(help="Make, check, show and import config files.")


@group.command()
def init(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The new file.")] = DEFAULT_CONFIG,
    example: Annotated[
        bool, typer.Option("--example", help="Write the commented example, and ask nothing.")
    ] = False,
) -> None:
    """Write a first config. On a terminal it asks for coin, pool and wallet. Never replaces a file."""
    from hashrig.config import writing

    if example or not (sys.stdin.isatty() and sys.stdout.isatty()) or os.path.lexists(file):
        writing.write_new(file, writing.example())
        print(f"wrote {printable(file)}; put your pool and wallet in it")
        return
    from hashrig.cli.commands.config.questions import ask_for_config

    writing.write_new(file, ask_for_config())
    print(f"wrote {printable(file)}; `hashrig run {printable(file)}` starts mining")


@group.command()
def check(
    path: Annotated[Path, typer.Argument(metavar="FILE|FOLDER", help="A rig's config, or a fleet's folder.")],
    no_secrets: Annotated[
        bool, typer.Option("--no-secrets", help="Pass over the variables and files that only the rigs have.")
    ] = False,
) -> None:
    """Name every mistake by file, line and key. Needs no device and no network."""
    from hashrig.algorithm.registry import installed_plugins
    from hashrig.config import ConfigError, checking

    report = checking.check(path, installed_plugins(), secrets=not no_secrets)
    _print_some("not a rig or a layer of one", [printable(file) for file in report.others])
    _print_some("not checked", _fault_lines(report.unchecked, len(report.configs)))
    if path.is_dir():
        rigs = counted(len(report.configs), "rig")
        if report.faults:
            summary = f"{counted(len(report.faults), 'problem')} in {len(report.failed)} of {rigs}"
            if any(fault.absent for fault in report.faults):
                summary += "; --no-secrets passes over what only the rigs have"
            raise ConfigError("\n".join([summary, *_fault_lines(report.faults, len(report.configs))]))
        print(f"{printable(path)} is valid: {rigs}")
    elif report.faults:
        raise ConfigError.of(report.faults)
    elif config := report.configs[path]:
        algorithms = ", ".join(dict.fromkeys(pool.algorithm for pool in config.pools))
        print(f"{printable(path)} is valid: {counted(len(config.pools), 'pool')} ({algorithms})")
    else:
        print(f"{printable(path)} is valid, as far as it can be checked here")


def _fault_lines(faults: Mapping["Fault", list[Path]], rigs: int) -> list[str]:
    """A fault in a file that rigs share is followed by the rigs that it affects."""
    lines = []
    for fault in sorted(faults, key=lambda fault: fault.order):
        files = faults[fault]
        if rigs == 1 or (len(files) == 1 and str(fault).startswith(f"{files[0]}:")):
            lines.append(str(fault))
        else:
            whom = (
                ", ".join(printable(file.stem) for file in files) if len(files) <= 3 else f"{len(files)} rigs"
            )
            lines.append(f"{fault} [{whom}]")
    return lines


def _print_some(label: str, lines: list[str]) -> None:
    for line in lines[:_NOTES_SHOWN]:
        print(f"{label}: {printable(line, 1000)}")
    if len(lines) > _NOTES_SHOWN:
        print(f"{label}: {len(lines) - _NOTES_SHOWN} more")


@group.command()
def show(
    file: ConfigFile,
    explain: Annotated[
        bool, typer.Option("--explain", help="Say which file and line set each value.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Print the config as hashrig understands it, with defaults filled in and secrets hidden."""
    from hashrig.algorithm.registry import installed_plugins
    from hashrig.config import load_config
    from hashrig.config.provenance import shown_values, value_origins
    from hashrig.config.writing import to_yaml

    registry = installed_plugins()
    config = load_config(file, registry)
    if explain:
        _print_explained(value_origins(config, registry), as_json)
    elif as_json:
        print_json(shown_values(config, registry))
    else:
        print(to_yaml(shown_values(config, registry)), end="")


def _print_explained(lines: list["ValueOrigin"], as_json: bool) -> None:
    from hashrig.config.document import spell

    if as_json:
        print_json(
            [
                {
                    "key": spell(line.path),
                    "value": line.value,
                    "file": line.origin and str(line.origin.file),
                    "line": line.origin and line.origin.line,
                    "default": line.origin is None,
                    "references": line.references,
                }
                for line in lines
            ]
        )
        return
    rows = [
        (
            spell(line.path),
            line.value if isinstance(line.value, str) else json.dumps(line.value),
            " ".join([str(line.origin or "default"), *line.references]),
        )
        for line in lines
    ]
    print_table(["key", "value", "from"], rows)


@group.command()
def flatten(file: ConfigFile) -> None:
    """Print a rig's layers as one file. References stay, and passwords that are written out are printed."""
    from hashrig.config import flattening
    from hashrig.config.writing import to_yaml

    print(to_yaml(flattening.flatten(file).values), end="")


@group.command()
def schema() -> None:
    """Print the JSON Schema of the config, for editors."""
    from hashrig.algorithm.registry import installed_plugins
    from hashrig.config.schema import json_schema

    print_json(json_schema(installed_plugins()))


@group.command("import", cls=TakesPastedLine)
def import_(
    context: typer.Context,
    source: Annotated[
        str,
        typer.Argument(
            metavar="FILE|LINE", help="Another miner's JSON config, start script or command line."
        ),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write this new file instead of printing.")
    ] = None,
    algorithm: Annotated[
        str | None, typer.Option("--algorithm", "-a", help="For the pools that name no algorithm.")
    ] = None,
) -> None:
    """Turn another miner's config or command line into our YAML, and list what was left out."""
    from hashrig.cli.commands.config.importing import import_source, import_words
    from hashrig.config.writing import literal_yaml, write_new

    words = pasted_words(context)
    imported = import_words(words) if words else import_source(source, algorithm)
    if output:
        write_new(output, literal_yaml(imported.values))
        print(f"wrote {printable(output)}")
    else:
        print(literal_yaml(imported.values), end="", flush=True)
    for label, lines in (("left out", imported.left_out), ("note", imported.notes)):
        for line in lines:
            print(f"{label}: {printable(line, 1000)}", file=sys.stderr)
