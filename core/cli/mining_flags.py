"""The flags that `run` and `demo` share."""

from enum import StrEnum
from typing import Annotated

import typer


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
