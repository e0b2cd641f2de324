"""The rig's rates over time, in a fixed amount of memory."""

import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hashrig.mining.snapshot import DeviceStatus
from hashrig.monitor.status import History, Series

MOST_POINTS = 675
_FIRST_INTERVAL, _LAST_INTERVAL = 2.0, 128.0
"""The most points at the last interval make a day."""
_SHORTEST_WINDOW, _POINTS_IN_A_WINDOW = 300.0, 15


class _Sums(NamedTuple):
    """Since the start, so that any point can be left out without bending its neighbours."""

    hashes: float = 0.0
    accepted: float = 0.0
    assigned: float = 0.0
    """Seconds for which a card was set to the algorithm."""


class Timeline:
    def __init__(self) -> None:
        self._interval = _FIRST_INTERVAL
        self._sums: defaultdict[str, _Sums] = defaultdict(_Sums)
        self._accepted: defaultdict[str, float] = defaultdict(float)
        self._points: list[tuple[float, dict[str, _Sums]]] = [(0.0, {})]
        self._sampled = 0.0

    def accept(self, algorithm: str, hashes: float) -> None:
        """A share was accepted that takes so many hashes on average."""
        self._accepted[algorithm] += hashes

    def sample(self, devices: Sequence[DeviceStatus], uptime: float) -> None:
        seconds, self._sampled = uptime - self._sampled, uptime
        for algorithm in {device.algorithm for device in devices if device.algorithm}:
            old = self._sums[algorithm]
            hashes = seconds * sum(device.rate for device in devices if device.algorithm == algorithm)
            self._sums[algorithm] = _Sums(
                old.hashes + hashes, self._accepted[algorithm], old.assigned + seconds
            )
        if uptime - self._points[-1][0] >= self._interval:
            self._points.append((uptime, dict(self._sums)))
        if len(self._points) > MOST_POINTS + 1:
            if self._interval < _LAST_INTERVAL:
                self._interval, self._points = 2 * self._interval, self._points[::2]
            else:
                del self._points[0]

    def average(self, seconds: float) -> float:
        """The rate of all algorithms together, over about so many of the last seconds."""
        place = bisect.bisect_right(self._points, self._sampled - seconds, key=lambda point: point[0])
        then, before = self._points[max(place - 1, 0)]
        hashes = sum(now.hashes - before.get(name, _Sums()).hashes for name, now in self._sums.items())
        return hashes / (self._sampled - then) if hashes else 0.0

    def history(self, started: float) -> History:
        """`started` is the Unix time at which the uptime was zero."""
        window = max(_SHORTEST_WINDOW, _POINTS_IN_A_WINDOW * self._interval)
        series = []
        for algorithm in sorted(self._sums):
            pairs = list(self._rates(algorithm, window))
            if any(rate is not None for rate, _ in pairs):
                rates, share_rates = map(list, zip(*pairs, strict=True))
                series.append(Series(algorithm=algorithm, rate=rates, share_rate=share_rates))
        times = [round(started + uptime, 1) for uptime, _ in self._points[1:]]
        return History(interval=self._interval, share_window=window, times=times, series=series)

    def _rates(self, algorithm: str, window: float) -> Iterator[tuple[float | None, float | None]]:
        """The window of the shares never reaches back past a time with no hashing."""
        times = [uptime for uptime, _ in self._points]
        sums = [point.get(algorithm, _Sums()) for _, point in self._points]
        first = 0
        for last in range(1, len(times)):
            hashes = sums[last].hashes - sums[last - 1].hashes
            if not hashes:
                first = last
                yield (0.0, 0.0) if sums[last].assigned > sums[last - 1].assigned else (None, None)
                continue
            while first < last - 1 and times[last] - times[first] > window:
                first += 1
            share_rate = (sums[last].accepted - sums[first].accepted) / (times[last] - times[first])
            yield round(hashes / (times[last] - times[last - 1]), 1), round(share_rate, 1)
