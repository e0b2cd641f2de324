"""Keeps the rig's rates and income over time, in a fixed amount of memory."""

import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hashrig.algorithm.registry import unit_of
from hashrig.config.sections.profit import DAY
from hashrig.mining.snapshot import DeviceStatus
from hashrig.monitor.status.model import History, IncomeSeries, Series
from hashrig.profit.accounts import Accounts
from hashrig.profit.history.earnings import Earned

MOST_POINTS = 675
_FIRST_INTERVAL, _LAST_INTERVAL = 2.0, 128.0
"""The most points at the last interval make a day."""
_SHORTEST_WINDOW, _POINTS_IN_A_WINDOW = 300.0, 15


class _Sums(NamedTuple):
    """Running totals, so that any point can be dropped without changing the rates around it."""

    hashes: float = 0.0
    accepted: float = 0.0
    assigned: float = 0.0
    """Seconds for which a card was set to the algorithm."""


class _Point(NamedTuple):
    uptime: float
    sums: dict[str, _Sums]
    """By algorithm."""
    earned: dict[str, Earned]
    """By currency."""
    earned_until: float
    """The sums of money are brought up to date at moments of their own."""


class Timeline:
    def __init__(self) -> None:
        self._interval = _FIRST_INTERVAL
        self._sums: defaultdict[str, _Sums] = defaultdict(_Sums)
        self._accepted: defaultdict[str, float] = defaultdict(float)
        self._points = [_Point(0.0, {}, {}, 0.0)]
        self._sampled = 0.0

    def accept(self, algorithm: str, hashes: float) -> None:
        """Count an accepted share that takes so many hashes on average."""
        self._accepted[algorithm] += hashes

    def sample(
        self, devices: Sequence[DeviceStatus], uptime: float, accounts: Accounts | None = None
    ) -> None:
        seconds, self._sampled = uptime - self._sampled, uptime
        for algorithm in {device.algorithm for device in devices if device.algorithm}:
            old = self._sums[algorithm]
            hashes = seconds * sum(device.rate for device in devices if device.algorithm == algorithm)
            self._sums[algorithm] = _Sums(
                old.hashes + hashes, self._accepted[algorithm], old.assigned + seconds
            )
        if uptime - self._points[-1].uptime >= self._interval:
            money = (dict(accounts.this_run), accounts.counted_until) if accounts else ({}, 0.0)
            self._points.append(_Point(uptime, dict(self._sums), *money))
        if len(self._points) > MOST_POINTS + 1:
            if self._interval < _LAST_INTERVAL:
                self._interval, self._points = 2 * self._interval, self._points[::2]
            else:
                del self._points[0]

    def average(self, seconds: float) -> float:
        """The rate of all algorithms together, over about so many of the last seconds."""
        place = bisect.bisect_right(self._points, self._sampled - seconds, key=lambda point: point.uptime)
        then, before, *_ = self._points[max(place - 1, 0)]
        hashes = sum(now.hashes - before.get(name, _Sums()).hashes for name, now in self._sums.items())
        return hashes / (self._sampled - then) if hashes else 0.0

    def history(self, started: float, currency: str | None = None) -> History:
        """`started` is the Unix time at which the uptime was zero."""
        window = max(_SHORTEST_WINDOW, _POINTS_IN_A_WINDOW * self._interval)
        series = []
        for algorithm in sorted(self._sums):
            pairs = list(self._rates(algorithm, window))
            if any(rate is not None for rate, _ in pairs):
                rates, share_rates = map(list, zip(*pairs, strict=True))
                series.append(
                    Series(algorithm=algorithm, rate=rates, share_rate=share_rates, unit=unit_of(algorithm))
                )
        times = [round(started + point.uptime, 1) for point in self._points[1:]]
        income = None
        if currency:
            nets = list(self._nets(currency, window))
            income = IncomeSeries(
                currency=currency, net=[net for net, _ in nets], share_net=[net for _, net in nets]
            )
        return History(
            interval=self._interval, share_window=window, times=times, series=series, income=income
        )

    def _nets(self, currency: str, window: float) -> Iterator[tuple[float | None, float | None]]:
        """By shares, the estimated revenue is scaled by how the window's shares compare with its estimate."""
        times, nothing = [point.uptime for point in self._points], Earned()
        moments = [point.earned_until for point in self._points]
        sums, first = [point.earned.get(currency, nothing) for point in self._points], 0
        for last in range(1, len(times)):
            now, before, days = sums[last], sums[last - 1], (moments[last] - moments[last - 1]) / DAY
            while first < last - 1 and times[last] - times[first] > window:
                first += 1
            if now.expected == before.expected or not moments[last - 1]:
                yield None, None
                continue
            revenue, cost = (
                (now.expected - before.expected) / days,
                (now.power_cost - before.power_cost) / days,
            )
            part = (now.accepted - sums[first].accepted) / (now.expected - sums[first].expected)
            yield float(f"{revenue - cost:.4g}"), float(f"{revenue * part - cost:.4g}")

    def _rates(self, algorithm: str, window: float) -> Iterator[tuple[float | None, float | None]]:
        """The window of the shares never reaches back past a time with no hashing."""
        times = [point.uptime for point in self._points]
        sums = [point.sums.get(algorithm, _Sums()) for point in self._points]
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
            yield _rounded(hashes / (times[last] - times[last - 1])), _rounded(share_rate)


def _rounded(rate: float) -> float:
    """A card searches only a few graphs a second, so a small rate keeps more places."""
    return round(rate, 3 if rate < 100 else 1)
