"""Measures a card's rate, watts and switch costs while it mines."""

from statistics import fmean

from hashrig.mining.snapshot import DeviceStatus, Effort, Standing
from hashrig.profit.rates import Rate, Rates

_REFRESH_SECONDS = 120.0


class Gauge:
    def __init__(self, rates: Rates, benchmark_time: float) -> None:
        self._rates, self._benchmark_time = rates, benchmark_time
        self._algorithm: str | None = None
        self._first_seen = Effort()
        self._start: Effort | None = None
        self._watts: list[float] = []

    def read(self, status: DeviceStatus, standing: Standing) -> str | None:
        """Returns the algorithm whose figures have just changed, if any."""
        algorithm = status.algorithm if status.state == "mining" and not standing.switching else None
        if algorithm != self._algorithm:
            self._algorithm, self._first_seen, self._start = algorithm, status.effort, None
        if algorithm is None:
            return None
        known, effort = self._rates.get(algorithm), status.effort
        cost = standing.switch_costs.get(algorithm, known.switch_cost if known else None)
        if known and cost != known.switch_cost:
            self._rates.set(algorithm, known.model_copy(update={"switch_cost": cost}))
            return algorithm
        if self._start is None:
            # The first report holds the warm-up.
            self._start, self._watts = effort if effort != self._first_seen else None, []
            return None
        if status.sensors.watts is not None:
            self._watts.append(status.sensors.watts)
        hashes, seconds = effort.hashes - self._start.hashes, effort.seconds - self._start.seconds
        if not hashes or seconds < max(self._benchmark_time, _REFRESH_SECONDS if known else 0):
            return None
        settled = self._watts[len(self._watts) // 2 :]
        watts = fmean(settled) if settled else None
        self._rates.set(algorithm, Rate(rate=hashes / seconds, watts=watts, switch_cost=cost))
        self._start, self._watts = effort, []
        return algorithm
