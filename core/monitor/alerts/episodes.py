"""Decides when a problem has begun and when it has ended. This does no I/O and has no clock."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

LONGEST_QUIET = 3600.0


class Alarm(NamedTuple):
    level: str
    text: str


@dataclass
class _Episode:
    alarm: Alarm
    seen_at: float
    lasted: float = 0.0
    """The sum of the times in which it was present, so that one which comes and goes is told too."""
    present: bool = False
    begun: bool = False
    ended_at: float = -math.inf
    relapses: int = 0

    def quiet_needed(self, after: float) -> float:
        """A problem that keeps returning must stay away twice as long each time."""
        return min(after * 2.0 ** min(self.relapses, 20), max(after, LONGEST_QUIET))


class Episodes:
    def __init__(self, begun: Mapping[str, Alarm], now: float) -> None:
        """`begun` are the problems that an earlier run has told of."""
        self._episodes = {key: _Episode(alarm, now, begun=True) for key, alarm in begun.items()}

    def update(
        self, present: Mapping[str, Alarm], now: float, after: float, unknown: Callable[[str], bool]
    ) -> dict[str, Alarm]:
        """Returns the problems that have begun and not ended. One whose state is `unknown` does not end."""
        for key, alarm in present.items():
            episode = self._episodes.setdefault(key, _Episode(alarm, now))
            episode.lasted += (now - episode.seen_at) * episode.present
            episode.alarm, episode.seen_at = alarm, now
        for key, episode in self._episodes.items():
            episode.present = key in present
            if episode.begun and unknown(key):
                episode.seen_at = now
        self._begin(now, after)
        self._end(now, after)
        return {key: episode.alarm for key, episode in self._episodes.items() if episode.begun}

    def _begin(self, now: float, after: float) -> None:
        """Those that are half-way go with the first, since one cause often shows as several problems."""
        new = [episode for episode in self._episodes.values() if episode.present and not episode.begun]
        if any(episode.lasted >= after for episode in new):
            for episode in new:
                if episode.lasted >= after / 2:
                    episode.begun = True
                    episode.relapses = episode.relapses + 1 if now - episode.ended_at < LONGEST_QUIET else 0

    def _end(self, now: float, after: float) -> None:
        gone = {key: e for key, e in self._episodes.items() if not e.present and e.seen_at < now}
        part = 0.5 if any(e.begun and now - e.seen_at >= e.quiet_needed(after) for e in gone.values()) else 1
        for key, episode in gone.items():
            if now - episode.seen_at >= part * episode.quiet_needed(after):
                episode.ended_at = now if episode.begun else episode.ended_at
                episode.begun, episode.lasted = False, 0.0
                if now - episode.ended_at >= LONGEST_QUIET:
                    del self._episodes[key]
