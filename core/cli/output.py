"""Tables and JSON for the commands that print a result and end."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hashrig.text import printable

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]

_WIDTH_WITHOUT_TERMINAL = 400


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells stay text: neither markup nor escape codes in them take effect."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text("-" if cell is None else printable(cell, 1000)) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=_WIDTH_WITHOUT_TERMINAL)).print(table)
