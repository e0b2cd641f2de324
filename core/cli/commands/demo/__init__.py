"""`hashrig demo`: mine against a pool on this machine."""

import math
from typing import Annotated

import typer

from hashrig.cli.flags import LogFormat, LogFormatFlag, LogLevel, LogLevelFlag, positive_seconds


def demo(
    algorithm: Annotated[
        str, typer.Option("--algorithm", "-a", help="One from `hashrig plugin list`.")
    ] = "sha256d",
    seconds: Annotated[
        float | None,
        typer.Option(
            callback=positive_seconds,
            help="How long to hash, set-up aside. The default is 10, or until Ctrl-C with --dashboard.",
        ),
    ] = None,
    dashboard: Annotated[
        bool, typer.Option("--dashboard", help="Serve the web dashboard on loopback.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The dashboard's port. 0 picks a free one.")
    ] = 4067,
    log_format: LogFormatFlag = LogFormat.auto,
    log_level: LogLevelFlag = LogLevel.info,
) -> None:
    """Mine against a local pool that checks every share. Needs no wallet and no network."""
    import asyncio

    from hashrig.cli.commands.demo.local_mining import run_demo
    from hashrig.cli.mining.session import open_display

    seconds = seconds or (math.inf if dashboard else 10)
    with open_display(log_format, log_level) as display:
        asyncio.run(run_demo(algorithm, seconds, display, port if dashboard else None))
