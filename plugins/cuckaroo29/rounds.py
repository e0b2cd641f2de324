"""How many edges each round of trimming leaves, and the buckets that hold them."""

import math
from bisect import bisect_left
from dataclasses import dataclass

MOST_WAYS = 512
"""The most buckets among which one work-group divides its edges."""
_DEVIATIONS = 5
_ALIGNMENT = 16
_CLUMPING = 2.6
"""A node's edges stay together, which makes a bucket's size vary this many times more than Poisson's law."""


@dataclass(frozen=True)
class Edges:
    """The expected number of edges after so many rounds."""

    mean: float
    rounds: int

    def capacity(self, buckets: int, clumped: bool = True) -> int:
        """Room for a bucket's edges, which about one bucket in a million exceeds.

        The total varies too, and more in later rounds, since whole trees survive or fall together.
        """
        mean = self.mean / buckets
        variance = mean * ((_CLUMPING if clumped else 1) + 4 * self.rounds / buckets)
        return math.ceil((mean + _DEVIATIONS * math.sqrt(variance)) / _ALIGNMENT) * _ALIGNMENT


@dataclass(frozen=True)
class Round:
    """Its edges come in `ranges` coarse buckets, each of which is split into `ways` fine ones."""

    before: Edges
    after: Edges
    ranges: int
    ways: int
    shares_counters: bool

    @property
    def fine_capacity(self) -> int:
        return _capacity_before(self.before, self.ranges * self.ways)


def _capacity_before(edges: Edges, buckets: int) -> int:
    """Until a side has been trimmed, its nodes get their edges independently."""
    return edges.capacity(buckets, clumped=edges.rounds >= 2)


def _fewest_buckets(before: Edges, after: Edges, held: int, staged: int) -> int:
    def fits(buckets: int) -> bool:
        size = _capacity_before(before, buckets)
        return size <= held and min(size, after.capacity(buckets)) <= staged

    return bisect_left(range(MOST_WAYS**2), True, lo=1, key=fits)


def schedule(edge_bits: int, count: int, parts: int, held: int, staged: int, counters: int) -> list[Round]:
    """The rounds for a work-group that can hold and stage so many edges, and has so many degree counters.

    An edge lives while both its ends do. An end lives if its node has another edge that lives at its far end,
    or if it shares a counter with such a node.
    """
    nodes = 1 << edge_bits
    never_trimmed = 8 * math.cbrt(nodes)
    this_side = other_side = 1.0
    before, rounds = Edges(nodes, 0), []
    for number in range(1, count + 1):
        alive = 1 - math.exp(-other_side)
        shares_counters = False
        for _ in range(2):
            if shares_counters:
                alive += (this_side - alive) * min(held, staged * this_side / alive) / counters
            after = Edges(max(nodes * alive * other_side, never_trimmed), number)
            buckets = _fewest_buckets(before, after, held, staged)
            ranges = math.ceil(math.sqrt(buckets) / parts) * parts
            ways = -(-buckets // ranges)
            shares_counters = shares_counters or nodes > ranges * ways * counters
        rounds.append(Round(before, after, ranges, ways, shares_counters))
        before, this_side, other_side = after, other_side, alive
    return rounds
