"""The launches that generate a graph and trim it, and where they keep its edges.

Each round splits coarse buckets into fine ones, in the buffer `fine`, and trims those into the next round's
coarse buckets. The coarse buckets of a whole graph take 4 GiB, so they may be divided among several buffers,
the parts. The first rounds then take several passes, each over a share of the buckets, and `fine` is that
much smaller.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hashrig.algorithm import Launch
from hashrig_plugins.cuckaroo29.rounds import Edges, Round

EDGE_BYTES = 8
MOST_PARTS = 4
_SLICED_ROUNDS = 2
_SALT = 40503


@dataclass(frozen=True)
class Buckets:
    """Consecutive coarse buckets in one buffer. Places and sizes are in edges."""

    buffer: str
    start: int
    numbers: range
    capacity: int
    counts: int
    """Where the buffer `counts` has the size of the first."""

    @property
    def end(self) -> int:
        return self.start + len(self.numbers) * self.capacity


class Trimming:
    """`generate`, `split` and `trim` are launches that lack only their arguments and sizes."""

    def __init__(self, generate: Launch, split: Launch, trim: Launch, tile: int, parts: int) -> None:
        self._generate, self._split, self._trim, self._tile = generate, split, trim, tile
        self._parts = [f"edges{part}" for part in range(parts)]
        self.launches: list[Launch] = []
        self.sizes: Counter[str] = Counter()
        """The bytes that each buffer of edges needs."""
        self.counts = 0

    def add(self, rounds: Sequence[Round]) -> Buckets:
        """Add every launch, and return the one bucket that holds the edges that are left."""
        coarse = self._add_generation(rounds[0])
        for this, ways in zip(rounds, [*(later.ranges for later in rounds[1:]), 1], strict=True):
            if this.before.rounds <= _SLICED_ROUNDS + 1:
                self.launches[-1] = replace(self.launches[-1], ends_slice=True)
            passes = max(1, len(self._parts) >> max(0, this.before.rounds - 1))
            coarse = [self._add_pass(this, coarse, index, passes, ways) for index in range(passes)]
        return coarse[0]

    def _take_counts(self, buckets: int) -> int:
        self.counts += buckets
        return self.counts - buckets

    def _place(self, buffer: str, start: int, numbers: range, capacity: int) -> Buckets:
        placed = Buckets(buffer, start, numbers, capacity, self._take_counts(len(numbers)))
        self.sizes |= Counter({buffer: placed.end * EDGE_BYTES})
        return placed

    def _add_generation(self, first: Round) -> list[Buckets]:
        capacity, each = first.before.capacity(first.ranges, clumped=False), first.ranges // len(self._parts)
        buffers = ("graph", "counts", *(self._parts * MOST_PARTS)[:MOST_PARTS])
        self.launches.append(replace(self._generate, buffers=buffers, numbers=(first.ranges, capacity)))
        return [
            self._place(name, 0, range(part * each, (part + 1) * each), capacity)
            for part, name in enumerate(self._parts)
        ]

    def _add_pass(self, this: Round, sources: list[Buckets], index: int, passes: int, ways: int) -> Buckets:
        each = this.ranges // passes
        numbers = range(index * each, (index + 1) * each)
        fine = self._place("fine", 0, range(each * this.ways), this.fine_capacity)
        self.launches += [
            self._split_launch(this, source, numbers, fine)
            for source in sources
            if numbers[0] in source.numbers
        ]

        buffer, capacity = (
            self._parts[index],
            Edges(this.after.mean / passes, this.after.rounds).capacity(ways),
        )
        # Later passes have yet to read the rest of a source that spans all the buckets.
        unread = next((s for s in sources if s.buffer == buffer and s.numbers != numbers), None)
        start = unread.end if unread and ways * capacity > unread.start else 0
        coarse = self._place(buffer, start, range(ways), capacity)
        salt = _SALT * this.after.rounds if this.shares_counters else 0
        self.launches.append(
            replace(
                self._trim,
                buffers=("counts", "fine", buffer),
                groups=len(fine.numbers),
                numbers=(fine.counts, fine.capacity, salt, start, coarse.counts, capacity, ways),
            )
        )
        return coarse

    def _split_launch(self, this: Round, source: Buckets, numbers: range, fine: Buckets) -> Launch:
        skipped, tiles = numbers[0] - source.numbers[0], -(-source.capacity // self._tile)
        coarse = source.start + skipped * source.capacity, source.counts + skipped, source.capacity, tiles
        return replace(
            self._split,
            buffers=("counts", source.buffer, "fine"),
            groups=len(numbers) * tiles,
            numbers=(*coarse, fine.counts, fine.capacity, this.ranges, this.ways),
        )
