"""The `hashrig` program: gathers the commands, and turns an operator's error into one message."""

import importlib
import pkgutil
import sys
from typing import Annotated

import typer

from hashrig import __version__
from hashrig.cli import commands
from hashrig.errors import HashrigError
from hashrig.text import printable


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"hashrig {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """An open, fee-free GPU miner. It mines only where you point it."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def main() -> None:
    try:
        build_app()(prog_name="hashrig")
    except HashrigError as error:
        lines = (printable(line, 2000) for line in str(error).split("\n"))
        print("error:", "\n".join(lines), file=sys.stderr)
        sys.exit(1)
