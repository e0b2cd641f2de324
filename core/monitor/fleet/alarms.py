"""Turns a fleet's report into alerts."""

from hashrig.config.sections.alerts import AlertsConfig
from hashrig.monitor.alerts.episodes import Alarm
from hashrig.monitor.alerts.notifier import Notifier
from hashrig.monitor.alerts.rig import alarms_of
from hashrig.monitor.fleet.report import Report
from hashrig.text import printable

_SILENT = "silent"


def notify_of(report: Report, notifier: Notifier, config: AlertsConfig, now: float) -> None:
    """A rig that has its own `notify` is left to tell of all but its silence."""
    alarms: dict[str, Alarm] = {}
    unknown = set()
    for row in report.rows:
        if row.status is None:
            own = {_SILENT: Alarm("critical", f"is {row.state}: {'; '.join(row.problems)}")}
        else:
            own = (
                {} if row.status.config.notifies else alarms_of(row.status.health.problems, row.status.uptime)
            )
        if row.status is None or any(problem.code == "starting" for problem in row.status.health.problems):
            unknown.add(row.rig)
        for key, (level, text) in own.items():
            alarms[f"{row.rig}\n{key}"] = Alarm(
                level, printable(f"{row.rig}{'' if key == _SILENT else ':'} {text}", 500)
            )
    notifier.update(config, alarms, now, unknown=lambda key: key.partition("\n")[0] in unknown)
