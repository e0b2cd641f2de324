"""How many edges each round of trimming leaves, and the buckets that hold them."""

import math
from bisect import bisect_left
from dataclasses import dataclass

MOST_WAYS = 576
"""The most buckets among which a work-group of `split` or `trim` divides its edges."""
_DEVIATIONS = 5
_ALIGNMENT = 16
_CLUMPING = 2.6
"""A node's edges stay together, which makes a bucket's size vary this many times more than Poisson's law."""
_RANGES_FOR_EACH_WAY = 2
"""Short runs of stores slow `split` more than `trim`, so it gets the fewer buckets to fill."""
_LITTLE_SHARING, _MOST_SHARING = 0.04, 0.16
"""Chances that a node shares its counter in `trim_coarse`. Past the second, splitting first is faster."""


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
class FineRoom:
    """The edges that a work-group of `trim` can hold and stage, and its degree counters."""

    held: int
    staged: int
    counters: int


@dataclass(frozen=True)
class CoarseRoom:
    """The degree counters of a work-group of `trim_coarse`, and the numbers of buckets that it may have."""

    counters: int
    ranges: range


@dataclass(frozen=True)
class FineRound:
    """Its edges come in `ranges` coarse buckets, each of which is split into `ways` fine ones."""

    before: Edges
    after: Edges
    ranges: int
    ways: int
    shares_counters: bool
    passes: int

    @property
    def fine_capacity(self) -> int:
        return _capacity_before(self.before, self.ranges * self.ways)


@dataclass(frozen=True)
class CoarseRound:
    """Its edges are trimmed in the `ranges` coarse buckets that they come in. See trim_coarse.cl."""

    before: Edges
    after: Edges
    ranges: int
    spans: int


Round = FineRound | CoarseRound


@dataclass(frozen=True)
class _Graph:
    """An edge lives while both its ends do. An end lives if its node has another edge that lives at its far
    end, or if it shares a counter with such a node.
    """

    nodes: int
    edges: Edges
    this_side: float = 1.0
    """The part of the ends that live, on the side that is trimmed next."""
    other_side: float = 1.0

    @property
    def needed(self) -> float:
        """The part of this side's ends that no round of trimming may drop yet."""
        return 1 - math.exp(-self.other_side)

    def trimmed(self, sharing: float) -> "_Graph":
        """After a round in which a node has this chance of sharing its counter."""
        alive = self.needed + (self.this_side - self.needed) * sharing
        never_trimmed = 8 * math.cbrt(self.nodes)
        edges = Edges(max(self.nodes * alive * self.other_side, never_trimmed), self.edges.rounds + 1)
        return _Graph(self.nodes, edges, self.other_side, alive)


def _capacity_before(edges: Edges, buckets: int) -> int:
    """Until a side has been trimmed, its nodes get their edges independently."""
    return edges.capacity(buckets, clumped=edges.rounds >= 2)


def _ranges_and_ways(before: Edges, after: Edges, room: FineRoom, parts: int) -> tuple[int, int]:
    def fits(buckets: int) -> bool:
        size = _capacity_before(before, buckets)
        return size <= room.held and min(size, after.capacity(buckets)) <= room.staged

    buckets = bisect_left(range(MOST_WAYS**2), True, lo=1, key=fits)
    ranges = min(math.ceil(math.sqrt(buckets * _RANGES_FOR_EACH_WAY) / parts) * parts, MOST_WAYS)
    return ranges, -(-buckets // ranges)


def _fine_round(graph: _Graph, room: FineRoom, parts: int) -> tuple[Round, _Graph]:
    after = graph.trimmed(0)
    ranges, ways = _ranges_and_ways(graph.edges, after.edges, room, parts)
    if shares_counters := graph.nodes > ranges * ways * room.counters:
        after = graph.trimmed(min(room.held, room.staged * graph.this_side / graph.needed) / room.counters)
        ranges, ways = _ranges_and_ways(graph.edges, after.edges, room, parts)
    passes = max(1, parts >> max(0, graph.edges.rounds - 1))
    return FineRound(graph.edges, after.edges, ranges, ways, shares_counters, passes), after


def _coarse_round(graph: _Graph, room: CoarseRoom) -> tuple[Round, _Graph] | None:
    """With the fewest buckets at which few nodes share a counter, or else with the most."""
    for ranges in room.ranges:
        spans_each = -(-graph.nodes // (ranges * room.counters))
        sharing = graph.edges.mean / (ranges * room.counters) * (1 - 1 / spans_each)
        if sharing <= (_MOST_SHARING if ranges == room.ranges[-1] else _LITTLE_SHARING):
            after = graph.trimmed(sharing)
            return CoarseRound(graph.edges, after.edges, ranges, ranges * spans_each), after
    return None


def schedule(edge_bits: int, count: int, parts: int, fine: FineRoom, coarse: CoarseRoom) -> list[Round]:
    """Rounds split their buckets until the edges are in one buffer, and few enough for `trim_coarse`."""
    graph, buffers = _Graph(1 << edge_bits, Edges(1 << edge_bits, 0)), parts
    rounds: list[Round] = []
    for _ in range(count):
        this, graph = (buffers == 1 and _coarse_round(graph, coarse)) or _fine_round(graph, fine, parts)
        buffers = this.passes if isinstance(this, FineRound) else 1
        rounds.append(this)
    return rounds
