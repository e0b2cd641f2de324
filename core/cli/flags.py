"""The flags that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from hashrig.errors import HashrigError
from hashrig.text import printable

DEFAULT_CONFIG = Path("hashrig.yaml")


class LogFormat(StrEnum):
    auto = "auto"
    text = "text"
    json = "json"


class LogLevel(StrEnum):
    debug = "debug"
    info = "info"
    warning = "warning"
    error = "error"


LogFormatFlag = Annotated[
    LogFormat,
    typer.Option(case_sensitive=False, help="auto is a live table on a terminal, and text elsewhere."),
]
LogLevelFlag = Annotated[LogLevel, typer.Option(case_sensitive=False, help="The least that is logged.")]


def positive_seconds(value: float | None) -> float | None:
    if value is not None and not 0 < value <= 1e9:
        raise typer.BadParameter("must be a number of seconds above 0")
    return value


def split_assignment(text: str, form: str) -> tuple[str, str]:
    """The name, in lower case, and the value of one `--set`."""
    name, equals, value = text.partition("=")
    if not equals:
        raise HashrigError(f"--set takes {form}, not '{printable(text)}'")
    return name.strip().lower(), value


ConfigArgument = Annotated[
    Path | None, typer.Argument(help=f"The rig's YAML. The default is ./{DEFAULT_CONFIG}.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
AlgorithmsFlag = Annotated[
    list[str] | None, typer.Option("--algorithm", "-a", help="May be repeated. The default is all of them.")
]
DevicesFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--device",
        "-d",
        help="An index, id, PCI address or name pattern, or gpu or cpu. May be repeated. "
        "The default is every GPU, or else the CPU.",
    ),
]
SetFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="Fix an option, such as path=portable. May be repeated."
    ),
]
KernelFlag = Annotated[
    Path | None, typer.Option("--kernel", metavar="FILE", help="Your own source for the search kernels.")
]
EpochFlag = Annotated[
    int | None,
    typer.Option(min=0, help="The default on a GPU is the coin's usual one, or the largest that fits."),
]


def _batch_time(value: float) -> float:
    if not 0.001 <= value <= 2:
        raise typer.BadParameter("must be from 0.001 to 2 seconds")
    return value


BatchTimeFlag = Annotated[float, typer.Option(callback=_batch_time, help="Seconds that a batch should take.")]
DEFAULT_BATCH_TIME = 0.02

POOL_PANEL = "In place of a config file, as other miners take them"
"""The options in this part of the help are declared for the help alone. `pasted_flags` reads their values."""


def _pool_option(*names: str, text: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=POOL_PANEL)


PoolAlgorithmFlag = Annotated[str | None, _pool_option("--algorithm", "-a", text="Or a coin's ticker.")]
PoolFlag = Annotated[
    str | None, _pool_option("--pool", "-o", text="A URL, or host:port. Repeat it for failover.")
]
UserFlag = Annotated[str | None, _pool_option("--user", "-u", text="The wallet or account.")]
WorkerFlag = Annotated[str | None, _pool_option("--worker", "-w", text="The rig's name at the pool.")]
PasswordFlag = Annotated[str | None, _pool_option("--password", "-p", text="The default is x.")]
LogFileFlag = Annotated[
    str | None, _pool_option("--log-file", text="Log to this file too, also with a config.")
]
