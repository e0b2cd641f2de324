"""`fleet status --notify`: sends alerts about the rigs that are being watched."""

import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from hashrig.config.alerts_file import alerts_for, read_alerts
from hashrig.config.sections.alerts import AlertsConfig
from hashrig.errors import HashrigError
from hashrig.logs import logging_to
from hashrig.monitor.alerts.notifier import Notifier
from hashrig.monitor.fleet.alarms import notify_of
from hashrig.monitor.fleet.report import Report

_Rounds = AsyncIterator[tuple[Report, str]]


def alerts_from(sources: Sequence[str]) -> AlertsConfig:
    if all("://" in source for source in sources):
        return alerts_for(sources)
    if len(sources) > 1:
        raise HashrigError("give --notify either one file, or Apprise URLs")
    alerts, _ = read_alerts(Path(sources[0]))
    if not alerts.notify:
        raise HashrigError("the file of --notify has no alerts.notify")
    return alerts


async def notifying(rounds: _Rounds, alerts: AlertsConfig) -> _Rounds:
    """Passes each round on. Failures join its warning, since a log would spoil the live view."""
    with logging_to(lambda _: None):
        notifier = await Notifier.open("fleet", time.monotonic())
        try:
            async for report, warning in rounds:
                notify_of(report, notifier, alerts, time.monotonic())
                yield report, "; ".join(filter(None, [warning, *notifier.failures]))
        finally:
            await notifier.sending.close()
