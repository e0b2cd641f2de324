"""Ranks the rigs, worst first, and adds up their figures."""

import re
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, get_args

from hashrig.config import Endpoint
from hashrig.monitor.fleet.answer import BriefStatus

FORMAT = 1

State = Literal["down", "critical", "unknown", "warning", "ok"]
STATES: tuple[State, ...] = get_args(State)
"""Worst first."""


@dataclass(frozen=True)
class Row:
    rig: str
    file: Path
    address: Endpoint | None
    state: State
    problems: list[str]
    status: BriefStatus | None = None


@dataclass
class AlgorithmSum:
    algorithm: str
    rigs: int = 0
    devices: int = 0
    rate: float = 0.0
    share_rate: float = 0.0
    unit: str = "H"


@dataclass
class FleetTotals:
    """All but `rigs` and `states` cover only the rigs that gave a status."""

    rigs: int
    states: dict[State, int]
    algorithms: list[AlgorithmSum] = field(default_factory=list)
    devices: int = 0
    mining: int = 0
    unpriced: int = 0
    accepted: int = 0
    rejected: int = 0
    dropped: int = 0
    watts: float | None = None
    net: dict[str, float] = field(default_factory=dict)
    """Estimated earnings a day, by currency."""


@dataclass(frozen=True)
class Report:
    time: float
    rows: list[Row]
    totals: FleetTotals

    def document(self) -> dict[str, object]:
        rigs = [
            {
                "rig": row.rig,
                "file": str(row.file),
                "address": row.address and str(row.address),
                "state": row.state,
                "problems": row.problems,
                "status": row.status and row.status.model_dump(),
            }
            for row in self.rows
        ]
        return {"format": FORMAT, "time": self.time, "totals": asdict(self.totals), "rigs": rigs}


def report_of(rows: Iterable[Row]) -> Report:
    ranked = sorted(rows, key=_rank)
    return Report(time.time(), ranked, _totals(ranked))


def _rank(row: Row) -> tuple[int, int, int, str, Path]:
    """Within a state, order by cards stopped, problems and name, with rig-2 before rig-10."""
    stopped = row.status.totals.devices - row.status.totals.mining if row.status else 0
    name = re.sub("[0-9]+", lambda digits: digits[0].zfill(12), row.rig.casefold())
    return STATES.index(row.state), -stopped, -len(row.problems), name, row.file


def _totals(rows: list[Row]) -> FleetTotals:
    states = Counter(row.state for row in rows)
    fleet = FleetTotals(len(rows), {state: states[state] for state in STATES})
    sums: dict[str, AlgorithmSum] = {}
    for rig in (row.status.totals for row in rows if row.status):
        fleet.devices += rig.devices
        fleet.mining += rig.mining
        fleet.unpriced += rig.unpriced
        fleet.accepted += rig.shares.accepted
        fleet.rejected += rig.shares.rejected
        fleet.dropped += rig.shares.dropped
        if rig.watts is not None:
            fleet.watts = (fleet.watts or 0) + rig.watts
        if earnings := rig.earnings:
            fleet.net[earnings.currency] = fleet.net.get(earnings.currency, 0) + earnings.net
        for part in rig.algorithms:
            total = sums.setdefault(part.algorithm, AlgorithmSum(part.algorithm, unit=part.unit))
            total.rigs += 1
            total.devices += part.devices
            total.rate += part.rate
            total.share_rate += part.share_rate
    fleet.algorithms = [sums[name] for name in sorted(sums)]
    return fleet
