"""Tables and JSON for the commands that print a result and end."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NoReturn

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hashrig.text import printable

_WIDTH_WITHOUT_TERMINAL = 400


def say(text: str) -> None:
    """Progress and warnings go to standard error, so that standard output holds only the result."""
    print(printable(text, 1000), file=sys.stderr, flush=True)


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


def exit_with_checks(checks: Sequence[Mapping[str, object]], as_json: bool) -> NoReturn:
    """Print the checks as JSON, or else their totals. The exit status is 1 if any failed."""
    counts = Counter(check["status"] for check in checks)
    if as_json:
        print_json({"ok": not counts["failed"], "checks": checks})
    else:
        print(f"\n{counts['ok']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    raise typer.Exit(1 if counts["failed"] else 0)
