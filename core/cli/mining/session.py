"""Runs a supervisor together with the display, the monitor, profit switching and the signal handlers."""

import contextlib
import os
import sys
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial

import structlog

from hashrig import storage
from hashrig.cli.control.server import serve_control
from hashrig.cli.flags import LogFormat, LogLevel
from hashrig.cli.mining.live_table import LiveTable
from hashrig.cli.mining.log_file import LogFile
from hashrig.cli.mining.reloading import Reloader
from hashrig.cli.mining.signals import Signals
from hashrig.cli.mining.systemd import notifier
from hashrig.cli.mining.warnings import log_broken_plugins, log_unwritable_folders
from hashrig.config import Config
from hashrig.devices.discovery import survey
from hashrig.devices.info import DeviceList
from hashrig.errors import HashrigError
from hashrig.logs import EventLog, logging_to
from hashrig.mining.snapshot import Shares, Snapshot
from hashrig.mining.supervisor import Supervisor
from hashrig.monitor.service import Monitor
from hashrig.profit.switcher import ProfitSwitcher
from hashrig.tasks import race
from hashrig.text import format_rate, printable

log = structlog.get_logger()

SUMMARY_INTERVAL = 30.0
_SUMMARY_READINGS = ("temperature", "memory_temperature", "junction_temperature", "watts")


@dataclass(frozen=True)
class Display:
    event_log: EventLog
    table: LiveTable | None
    as_json: bool
    log_file: LogFile


@contextlib.contextmanager
def open_display(log_format: LogFormat, level: LogLevel) -> Iterator[Display]:
    live = log_format == LogFormat.auto and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    as_json = log_format == LogFormat.json
    with (
        contextlib.closing(LogFile(level, as_json)) as log_file,
        LiveTable() if live else contextlib.nullcontext() as table,
        logging_to(table.print if table else None, level=level, as_json=as_json, copy=log_file) as event_log,
    ):
        try:
            yield Display(event_log, table, as_json, log_file)
        except HashrigError as error:
            if as_json:
                log.error("cannot go on", problems=str(error).split("\n"))
            else:
                log_file(None, "error", {"event": "cannot go on", "problems": printable(error, 2000)})
            raise


async def mine(
    config: Config,
    display: Display,
    finished: Callable[[Snapshot], bool],
    read_config: Callable[[], Config] | None = None,
    find_devices: Callable[[], Awaitable[DeviceList]] = survey.find_devices,
) -> Snapshot:
    """Mine until `finished` or a signal says so, and return the last snapshot."""
    display.log_file.config = config.log
    supervisor = Supervisor(config, display.event_log, find_devices)
    switcher = ProfitSwitcher(supervisor)

    def apply(new: Config) -> None:
        supervisor.reload(new)
        display.log_file.config = new.log

    reloader = Reloader(read_config, apply, lambda error: monitor.reloaded(error))
    monitor: Monitor = Monitor(supervisor, switcher, reloader.reload)
    signals = Signals(partial(_stop, supervisor), reloader.start)
    log_broken_plugins()
    storage.probe_folders()
    log_unwritable_folders()
    supervisor.on_tick(lambda _: log_unwritable_folders())
    supervisor.on_tick(lambda _: signals.stop_if_terminal_closed())
    async with monitor, serve_control(supervisor, monitor):
        notifier().ready()
        supervisor.on_tick(_watcher(supervisor, display, finished))
        try:
            await race(supervisor.run(), switcher.run())
        finally:
            notifier().stopping()
            await reloader.close()
    last = supervisor.snapshot()
    if display.table:
        display.table.show(last)
    _log_summary(last, display.as_json, final=True)
    return last


def _watcher(
    supervisor: Supervisor, display: Display, finished: Callable[[Snapshot], bool]
) -> Callable[[Snapshot], None]:
    next_summary = SUMMARY_INTERVAL

    def watch(snapshot: Snapshot) -> None:
        nonlocal next_summary
        notifier().alive()
        if display.table:
            display.table.show(snapshot)
        if finished(snapshot):
            _stop(supervisor)
        elif snapshot.uptime >= next_summary:
            next_summary = snapshot.uptime + SUMMARY_INTERVAL
            _log_summary(snapshot, display.as_json, final=False)

    return watch


def _stop(supervisor: Supervisor) -> None:
    notifier().stopping()
    supervisor.stop()


def _log_summary(snapshot: Snapshot, as_json: bool, final: bool) -> None:
    def rate(value: float, unit: str) -> float | str:
        return value if as_json else format_rate(value, unit)

    def counts(shares: Shares) -> dict[str, int]:
        return {"accepted": shares.accepted, "rejected": shares.rejected, "dropped": shares.dropped}

    for device in snapshot.devices:
        effort, sensors = device.effort, device.sensors
        readings = {name: getattr(sensors, name) for name in _SUMMARY_READINGS}
        log.info(
            "final summary" if final else "summary",
            device=device.id,
            state=device.state,
            algorithm=device.algorithm,
            hashes=effort.hashes,
            hashing_seconds=round(effort.seconds, 3),
            rate=rate(effort.rate, device.unit),
            **({} if final else {"recent_rate": rate(device.rate, device.unit)}),
            share_rate=rate(effort.share_rate, device.unit),
            **({"unit": device.unit} if as_json else {}),
            **counts(device.shares),
            hardware_errors=device.hardware_errors,
            restarts=device.restarts,
            **{name: value for name, value in readings.items() if value is not None},
            routine=True,
        )
    if final:
        shares = snapshot.shares
        reasons = {f"{kind}: {reason}": count for (kind, reason), count in shares.reasons.items()}
        log.info("stopped", found=shares.found, **counts(shares), reasons=reasons, routine=True)
