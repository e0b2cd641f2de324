"""`hashrig fleet`: every rig of a folder at once."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from hashrig.cli.flags import JsonFlag, positive_seconds

group = typer.Typer(help="See every rig of a fleet at once.")


@group.command()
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
    notify: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE|URL", help="Watch, and send alerts: to a file's alerts section, or to Apprise URLs."
        ),
    ] = None,
) -> None:
    """Ask every rig, and list them worst first. Exits 0 if all are well, 3 for warnings, 4 for worse."""
    import asyncio

    from hashrig.cli.commands.fleet import display

    if not (watch or notify):
        raise typer.Exit(asyncio.run(display.show_once(folder, timeout, as_json)))
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(display.watch(folder, timeout, as_json, interval, notify or ()))
