"""`hashrig fleet`: every rig of a folder at once."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from hashrig.cli.mining_flags import positive_seconds
from hashrig.cli.output import JsonFlag


def status(
    folder: Annotated[Path, typer.Argument(help="The fleet's config files.")] = Path(),
    as_json: JsonFlag = False,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="A live view, until Ctrl-C.")] = False,
    interval: Annotated[
        float, typer.Option(callback=positive_seconds, help="Seconds between the rounds of --watch.")
    ] = 5,
    timeout: Annotated[
        float, typer.Option(callback=positive_seconds, help="Seconds that each rig has to answer.")
    ] = 1.5,
) -> None:
    """Ask every rig, and list them worst first. Exits 0 if all are well, 3 for warnings, 4 for worse."""
    import asyncio

    from hashrig.cli import fleet

    if not watch:
        raise typer.Exit(asyncio.run(fleet.show_once(folder, timeout, as_json)))
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(fleet.watch(folder, timeout, as_json, interval))


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="See every rig of a fleet at once.", no_args_is_help=True)
    group.command()(status)
    app.add_typer(group, name="fleet")
