"""What `run` and `demo` do around a supervisor: the display, the monitor and the signals."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass

import structlog

from hashrig.cli.live import LiveTable
from hashrig.cli.mining_flags import LogFormat, LogLevel
from hashrig.cli.systemd import notifier
from hashrig.config import Config
from hashrig.devices.info import Survey
from hashrig.errors import HashrigError
from hashrig.logs import Journal, logging_to
from hashrig.mining import inventory
from hashrig.mining.snapshot import Shares, Snapshot
from hashrig.mining.supervisor import Supervisor
from hashrig.monitor.service import Monitor
from hashrig.pools.tasks import cancel, race
from hashrig.profit.pilot import Pilot
from hashrig.text import format_rate

log = structlog.get_logger()

SUMMARY_INTERVAL = 30.0
_WATCH_INTERVAL = 0.25
_NO_FILE = "there is no config file to reload"


@dataclass(frozen=True)
class Display:
    journal: Journal
    table: LiveTable | None
    as_json: bool


@contextlib.contextmanager
def open_display(log_format: LogFormat, level: LogLevel) -> Iterator[Display]:
    live = log_format == LogFormat.auto and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    as_json = log_format == LogFormat.json
    with (
        LiveTable() if live else contextlib.nullcontext() as table,
        logging_to(table.print if table else None, level=level, as_json=as_json) as journal,
    ):
        try:
            yield Display(journal, table, as_json)
        except HashrigError as error:
            if as_json:
                log.error("cannot go on", problems=str(error).split("\n"))
            raise


async def mine(
    config: Config,
    display: Display,
    finished: Callable[[Snapshot], bool],
    read_config: Callable[[], Config] | None = None,
    find_devices: Callable[[], Awaitable[Survey]] = inventory.find_devices,
) -> Snapshot:
    """Mine until `finished` or a signal says so, and return the last snapshot."""
    supervisor = Supervisor(config, display.journal, find_devices)
    pilot = Pilot(supervisor)

    def reload() -> None:
        if read_config is None:
            log.warning(_NO_FILE)
            raise HashrigError(_NO_FILE)
        try:
            with notifier().reloading():
                supervisor.reload(read_config())
        except HashrigError as error:
            log.error("the config was not reloaded; the running one stays", problems=str(error).split("\n"))
            monitor.reloaded(str(error))
            raise
        monitor.reloaded()

    monitor = Monitor(supervisor, pilot, reload)
    _handle_signals(supervisor, reload)
    async with monitor:
        notifier().ready()
        watching = asyncio.create_task(_watch(supervisor, display, finished))
        try:
            await race(supervisor.run(), pilot.run())
        finally:
            notifier().stopping()
            await cancel([watching])
    last = supervisor.snapshot()
    if display.table:
        display.table.show(last)
    _log_summary(last, display.as_json, final=True)
    return last


async def _watch(supervisor: Supervisor, display: Display, finished: Callable[[Snapshot], bool]) -> None:
    next_summary = SUMMARY_INTERVAL
    while not finished(snapshot := supervisor.snapshot()):
        notifier().alive()
        if display.table:
            display.table.show(snapshot)
        if snapshot.uptime >= next_summary:
            next_summary = snapshot.uptime + SUMMARY_INTERVAL
            _log_summary(snapshot, display.as_json, final=False)
        await asyncio.sleep(_WATCH_INTERVAL)
    _stop(supervisor)


def _stop(supervisor: Supervisor) -> None:
    notifier().stopping()
    supervisor.stop()


def _log_summary(snapshot: Snapshot, as_json: bool, final: bool) -> None:
    def rate(value: float) -> float | str:
        return value if as_json else format_rate(value)

    def counts(shares: Shares) -> dict[str, int]:
        return {"accepted": shares.accepted, "rejected": shares.rejected, "dropped": shares.dropped}

    for device in snapshot.devices:
        effort, sensors = device.effort, device.sensors
        readings = {"temperature": sensors.temperature, "watts": sensors.watts}
        log.info(
            "final summary" if final else "summary",
            device=device.id,
            state=device.state,
            algorithm=device.algorithm,
            hashes=effort.hashes,
            hashing_seconds=round(effort.seconds, 3),
            rate=rate(effort.rate),
            **({} if final else {"recent_rate": rate(device.rate)}),
            share_rate=rate(effort.share_rate),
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


def _handle_signals(supervisor: Supervisor, reload: Callable[[], None]) -> None:
    loop, on_terminal = asyncio.get_running_loop(), sys.stdout.isatty()

    def hang_up() -> None:
        terminal_closed = on_terminal and not sys.stdout.isatty()
        if terminal_closed:
            _stop(supervisor)
        else:
            with contextlib.suppress(HashrigError):  # It has been logged.
                reload()

    if sys.platform == "win32":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(_stop, supervisor))
    else:
        loop.add_signal_handler(signal.SIGINT, _stop, supervisor)
        loop.add_signal_handler(signal.SIGTERM, _stop, supervisor)
        loop.add_signal_handler(signal.SIGHUP, hang_up)
