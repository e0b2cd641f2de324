"""A running rig's own alerts and heartbeat."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable

import structlog
from pydantic import SecretStr

from hashrig.config import Config
from hashrig.monitor.alerts.episodes import Alarm
from hashrig.monitor.alerts.heartbeat import beat
from hashrig.monitor.alerts.notifier import Notifier
from hashrig.monitor.status.model import Problem, Status
from hashrig.tasks import Background

_LONG_START = 600.0

log = structlog.get_logger()


def alarms_of(problems: Iterable[Problem], uptime: float) -> dict[str, Alarm]:
    """The operator knows of their own pause, and a start is a problem only if it takes very long."""
    return {
        f"{problem.code} {problem.device or problem.pool or ''}": Alarm(problem.level, problem.text)
        for problem in problems
        if problem.code != "paused" and (problem.code != "starting" or uptime > _LONG_START)
    }


class RigAlerts:
    def __init__(self) -> None:
        self._notifier: Notifier | None = None
        self._beats = Background()
        self._beat_at = -math.inf
        self._beat_problem: str | None = None

    async def review(self, config: Config, report: Callable[[], Status]) -> None:
        if not (alerts := config.alerts):
            return
        if alerts.notify and not self._notifier:
            self._notifier = await Notifier.open(config.rig, time.monotonic())
        status, now = report(), time.monotonic()
        codes = {problem.code for problem in status.health.problems}
        if self._notifier:
            alarms = alarms_of(status.health.problems, status.uptime)
            self._notifier.update(alerts, alarms, now, unknown=lambda _: "starting" in codes)
        due = not self._beats and now - self._beat_at >= alerts.heartbeat_interval
        if alerts.heartbeat and due and not codes & {"starting", "not_mining"}:
            self._beat_at = now
            self._beats.start(self._beat(alerts.heartbeat))

    async def close(self) -> None:
        await asyncio.gather(
            self._beats.close(), *([self._notifier.sending.close()] if self._notifier else [])
        )

    async def _beat(self, url: SecretStr) -> None:
        before, self._beat_problem = self._beat_problem, await beat(url)
        if self._beat_problem and not before:
            log.warning("the heartbeat failed", reason=self._beat_problem)
        elif before and not self._beat_problem:
            log.info("the heartbeat works again")
