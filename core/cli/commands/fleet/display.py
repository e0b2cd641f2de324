"""Asks the rigs of a fleet for their status and prints it, once or repeatedly."""

import asyncio
import contextlib
import io
import json
import sys
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from pathlib import Path

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.segment import Segment, Segments

from hashrig.cli.commands.fleet.table import BOLD, Line, rig_lines, total_lines, wrapped
from hashrig.cli.output import print_json
from hashrig.config.fleet import read_rigs
from hashrig.errors import HashrigError
from hashrig.monitor.fleet.client import Client
from hashrig.monitor.fleet.report import Report
from hashrig.monitor.fleet.survey import survey
from hashrig.text import printable

_EXIT_STATUS = {"ok": 0, "warning": 3}
_EXIT_WORSE_THAN_WARNING = 4
_WIDTH_WITHOUT_TERMINAL = 2000


async def show_once(folder: Path, timeout: float, as_json: bool) -> int:
    """Returns the exit status."""
    rigs = read_rigs(folder)
    async with Client(timeout) as client:
        report = await survey(rigs, client)
    if as_json:
        print_json(report.document())
    else:
        _print_table(_console(), report)
    return _EXIT_STATUS.get(report.rows[0].state, _EXIT_WORSE_THAN_WARNING)


async def watch(
    folder: Path, timeout: float, as_json: bool, interval: float, notify: Sequence[str] = ()
) -> None:
    console, rounds = _console(), _rounds(folder, timeout, interval)
    if notify:
        from hashrig.cli.commands.fleet.notifying import alerts_from, notifying

        rounds = notifying(rounds, alerts_from(notify))
    screen = _Screen() if console.is_terminal and not console.is_dumb_terminal and not as_json else None
    with (
        Live(screen, console=console, screen=True, refresh_per_second=2)
        if screen
        else contextlib.nullcontext()
    ):
        async for report, warning in rounds:
            if screen:
                screen.show(report, warning)
                continue
            if warning:
                print(warning, file=sys.stderr)
            if as_json:
                print(json.dumps(report.document()), flush=True)
            else:
                print(_asked_at(report))
                _print_table(console, report)
                print(flush=True)


async def _rounds(folder: Path, timeout: float, interval: float) -> AsyncIterator[tuple[Report, str]]:
    """The folder is read again for each round. If that fails, the rigs of the last round are asked."""
    rigs, warning = read_rigs(folder), ""
    async with Client(timeout) as client:
        while True:
            yield await survey(rigs, client), warning
            await asyncio.sleep(interval)
            try:
                rigs, warning = read_rigs(folder), ""
            except HashrigError as error:
                warning = f"asking the same rigs as before: {printable(error)}"


def _console() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return Console()


def _segments(lines: Iterable[Line]) -> Segments:
    return Segments(segment for line in lines for segment in (*line, Segment.line()))


def _asked_at(report: Report) -> str:
    return time.strftime("Asked at %H:%M:%S", time.localtime(report.time))


def _print_table(console: Console, report: Report) -> None:
    width = console.width if console.is_terminal else _WIDTH_WITHOUT_TERMINAL
    heading, rigs = rig_lines(report.rows, width)
    lines = [heading, *(line for rig in rigs for line in rig), [], *total_lines(report.totals, width)]
    console.print(_segments(lines), crop=False)


class _Screen:
    """The totals, and as many of the worst rigs as the terminal has room for."""

    def __init__(self) -> None:
        self._shown: tuple[Report, str] | None = None

    def show(self, report: Report, warning: str) -> None:
        self._shown = report, warning

    def __rich_console__(self, _console: Console, options: ConsoleOptions) -> RenderResult:
        if self._shown is None:
            yield "Asking the rigs..."
            return
        (report, warning), (width, height) = self._shown, options.size
        heading, rigs = rig_lines(report.rows[:height], width)
        top = wrapped(f"{_asked_at(report)}. Ctrl-C quits. {warning}", width)
        lines = [*([Segment(text)] for text in top), *total_lines(report.totals, width), [], heading]
        for index, rig in enumerate(rigs):
            left = len(report.rows) - index
            if len(lines) + len(rig) + (left > 1) > height:
                lines.append(
                    [Segment(f"and {left:,} more, none worse than {report.rows[index].state}", BOLD)]
                )
                break
            lines += rig
        yield _segments(lines)
