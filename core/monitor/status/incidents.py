"""Remembers what has happened to each card and pool, which a single snapshot does not show."""

import math
from collections import defaultdict
from dataclasses import dataclass

from hashrig.config import PoolConfig
from hashrig.mining.snapshot import DeviceStatus, PoolStatus

RECENT = 600.0
"""Seconds for which a fault counts against the rig's health."""


@dataclass
class CardIncidents:
    """The times are the rig's uptime when each thing last happened."""

    wrong_result_at: float = -math.inf
    restarted_at: float = -math.inf
    not_stalled_at: float = math.inf
    last_status: DeviceStatus | None = None
    pool: str | None = None


@dataclass
class PoolIncidents:
    """The times are the rig's uptime."""

    entry: PoolConfig | None = None
    state: str | None = None
    """Ready or down. It is kept while the pool is idle or connecting."""
    reason: str = ""
    since: float | None = None
    heard_at: float | None = None
    waiting_since: float | None = None
    """Since when shares have waited with no answer to any."""
    jobs: int = 0
    answers: int = 0


class Incidents:
    def __init__(self) -> None:
        self.cards: defaultdict[str, CardIncidents] = defaultdict(CardIncidents)
        self.pools: defaultdict[str, PoolIncidents] = defaultdict(PoolIncidents)
        self.pool_switches = 0

    def watch_pool(self, pool: PoolStatus, entry: PoolConfig, now: float) -> None:
        known, answers = self.pools[pool.name], pool.shares.accepted + pool.shares.rejected
        if known.entry is not entry and known.entry != entry:
            known = self.pools[pool.name] = PoolIncidents(answers=known.answers)
        if pool.state in ("ready", "down"):
            known.since = known.since if pool.state == known.state else now
            known.state, known.reason = pool.state, pool.reason
        answered, new_job = answers > known.answers, pool.jobs > known.jobs
        if answered or new_job:
            known.heard_at = now
        if answered or pool.state != "ready" or (new_job and not pool.shares.pending):
            known.waiting_since = None
        elif pool.shares.pending and known.waiting_since is None:
            known.waiting_since = now
        known.entry, known.jobs, known.answers = entry, pool.jobs, answers

    def watch(self, device: DeviceStatus, now: float) -> None:
        card = self.cards[device.id]
        before, card.last_status = card.last_status, device
        if device.hardware_errors > (before.hardware_errors if before else 0):
            card.wrong_result_at = now
        if device.restarts > (before.restarts if before else 0):
            card.restarted_at = now
        if device.rate or device.state != "mining" or before is None:
            card.not_stalled_at = now
        if device.pool and device.state == "mining":
            self.pool_switches += card.pool not in (None, device.pool)
            card.pool = device.pool
