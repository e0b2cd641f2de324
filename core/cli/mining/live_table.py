"""The table that a terminal shows while mining, with the log scrolling above it."""

import threading
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import IO, Self, cast

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from hashrig.logs import StandardOutput
from hashrig.mining.snapshot import DeviceStatus, PoolStatus, Shares, Snapshot
from hashrig.text import format_heat, format_rate, printable

_COLOURS = {"mining": "green", "ready": "green", "idle": "dim", "parked": "red", "down": "red"}
_SHARES = "Acc/rej/drop"
_LAST_DRAWING_SECONDS = 0.3


class LiveTable:
    """Only its own threads write to the terminal, so that one that has stalled holds up nothing."""

    def __init__(self) -> None:
        self._snapshot: Snapshot | None = None
        self._live = Live(
            console=Console(file=cast(IO[str], StandardOutput())),
            get_renderable=self._render,
            refresh_per_second=1,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._draw, name="table", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(_LAST_DRAWING_SECONDS)

    def _draw(self) -> None:
        with self._live:
            self._closing.wait()

    def print(self, line: str) -> None:
        self._live.console.print(Text.from_ansi(line))

    def show(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def _render(self) -> Group:
        return render(self._snapshot) if self._snapshot else Group()


def render(snapshot: Snapshot) -> Group:
    uptime = timedelta(seconds=int(snapshot.uptime))
    title = Text(f"\n{printable(snapshot.rig, 60)}, up {uptime}", "bold")
    device_columns = ["Device", "Mining", "Rate", "By shares", _SHARES, "Errors", "Heat"]
    pool_columns = ["Pool", "Algorithm", "State", "Difficulty", _SHARES, "Latency"]
    return Group(
        title,
        _table(device_columns, map(_device_row, snapshot.devices)),
        Text(),
        _table(pool_columns, map(_pool_row, snapshot.pools)),
    )


def _table(columns: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(columns):
        table.add_column(
            column, overflow="fold", no_wrap=(index > 2 and column != "Heat") or column == "Rate"
        )
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell, 40)) for cell in row))
    return table


def _state(state: str, words: str) -> Text:
    return Text(printable(words, 80), _COLOURS.get(state, "yellow"))


def _shares(shares: Shares) -> str:
    return f"{shares.accepted}/{shares.rejected}/{shares.dropped}"


def _device_row(device: DeviceStatus) -> list[str | Text]:
    doing = f"{device.state}: {device.detail}" if device.detail else device.state
    return [
        f"{device.index} {device.name}",
        _state(device.state, device.algorithm or "" if device.state == "mining" else doing),
        format_rate(device.rate, device.unit),
        format_rate(device.effort.share_rate, device.unit),
        _shares(device.shares),
        str(device.hardware_errors),
        format_heat(vars(device.sensors)) or "-",
    ]


def _pool_row(pool: PoolStatus) -> list[str | Text]:
    return [
        pool.name,
        pool.algorithm,
        _state(pool.state, f"down: {pool.reason}" if pool.state == "down" else pool.state),
        "-" if pool.difficulty is None else f"{pool.difficulty:.4g}",
        _shares(pool.shares),
        "-" if pool.latency is None else f"{pool.latency * 1000:.0f} ms",
    ]
