"""The flags that `selftest`, `bench` and `tune` share."""

from pathlib import Path
from typing import Annotated

import typer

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
    typer.Option(min=0, help="The default on a GPU has the dataset nearest 5 GiB, or the largest that fits."),
]


def _batch_time(value: float) -> float:
    if not 0.001 <= value <= 2:
        raise typer.BadParameter("must be from 0.001 to 2 seconds")
    return value


BatchTimeFlag = Annotated[float, typer.Option(callback=_batch_time, help="Seconds that a batch should take.")]
USUAL_BATCH_TIME = 0.02
