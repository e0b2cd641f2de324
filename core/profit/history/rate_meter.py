"""Measures a card's rate, watts and switch costs while it mines."""

import math
import time
from concurrent.futures import Future
from statistics import fmean

import structlog

from hashrig.mining.snapshot import DeviceStatus, HashTotals
from hashrig.profit.history.rates import Rate, Rates
from hashrig.tasks import in_thread
from hashrig.text import format_rate

_REFRESH_SECONDS = 120.0
_SAVE_SECONDS = 3600.0
"""To spare the disk, a rate that is only refreshed is stored no more often than this."""


class RateMeter:
    def __init__(self, rates: Rates, benchmark_time: float) -> None:
        self.rates, self._benchmark_time = rates, benchmark_time
        self.saving: Future[None] | None = None
        self._unsaved: set[str] = set()
        self._saved_at: dict[str, float] = {}
        self._algorithm: str | None = None
        self._first_seen = HashTotals()
        self._start: HashTotals | None = None
        self._watts: list[float] = []

    def read(self, status: DeviceStatus) -> None:
        self._measure(status)
        if self._unsaved and (self.saving is None or self.saving.done()):
            self._saved_at[algorithm := self._unsaved.pop()] = time.monotonic()
            self.saving = in_thread(lambda: self.rates.save(algorithm))

    def _measure(self, status: DeviceStatus) -> None:
        options = status.options
        algorithm = status.algorithm if status.state == "mining" and not options.switching else None
        if algorithm != self._algorithm:
            self._algorithm, self._first_seen, self._start = algorithm, status.effort, None
        if algorithm is None:
            return
        known, effort = self.rates.get(algorithm), status.effort
        cost = options.switch_costs.get(algorithm, known.switch_cost if known else None)
        if known and cost != known.switch_cost:
            self.rates.set(algorithm, known.model_copy(update={"switch_cost": cost}))
            self._unsaved.add(algorithm)
            return
        if options.builds_dataset and not known:
            # A first measurement is so short that building the next block's dataset would decide it.
            self._first_seen, self._start = effort, None
            return
        if self._start is None:
            # The first report holds the warm-up.
            self._start, self._watts = effort if effort != self._first_seen else None, []
            return
        if status.sensors.watts is not None:
            self._watts.append(status.sensors.watts)
        hashes, seconds = effort.hashes - self._start.hashes, effort.seconds - self._start.seconds
        if not hashes or seconds < max(self._benchmark_time, _REFRESH_SECONDS if known else 0):
            return
        settled = self._watts[len(self._watts) // 2 :]
        watts = fmean(settled) if settled else None
        self.rates.set(algorithm, Rate(rate=hashes / seconds, watts=watts, switch_cost=cost))
        self._start, self._watts = effort, []
        if time.monotonic() - self._saved_at.get(algorithm, -math.inf) >= _SAVE_SECONDS:
            self._unsaved.add(algorithm)
        if not known:
            rate = format_rate(hashes / seconds, status.unit)
            structlog.get_logger().info(
                "rate measured", device=status.id, algorithm=algorithm, rate=rate, watts=watts
            )
