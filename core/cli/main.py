"""The `hashrig` program: gathers the commands, and turns an operator's error into one message."""

import importlib
import os
import pkgutil
import re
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
    for _, name, _ in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{name}")
        if hasattr(module, "group"):
            app.add_typer(module.group, name=name, no_args_is_help=True)
        else:
            app.command(cls=getattr(module, "COMMAND_CLASS", None))(getattr(module, name))
    return app


def _open_closed_streams() -> None:
    """After `>&-` a socket would get that number, and whatever is printed would be sent to the pool."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            null = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(null, True)
            setattr(sys, name, os.fdopen(null, "w" if number else "r"))


def _with_command(words: list[str]) -> list[str]:
    """Another miner's command line starts with a flag, and means `run`."""
    starts_with_flag = words and re.match(r"[-\u2010-\u2014\u2212]", words[0])
    return (
        ["run", *words] if starts_with_flag and words[0] not in ("-h", "--help", "--version", "--") else words
    )


def main() -> None:
    _open_closed_streams()
    try:
        build_app()(_with_command(sys.argv[1:]), prog_name="hashrig")
    except HashrigError as error:
        lines = (printable(line, 2000) for line in str(error).split("\n"))
        print("error:", "\n".join(lines), file=sys.stderr)
        sys.exit(1)
