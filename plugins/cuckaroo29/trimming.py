"""The launches that generate a graph and trim it, and where they keep its edges.

The first rounds split coarse buckets into fine ones, in the buffer `spare`, and trim those into the next
round's coarse buckets. The coarse buckets of a whole graph take 4 GiB, so they may be divided among several
buffers, the parts. The first rounds then take several passes, each over a share of the buckets, and `spare`
is that much smaller. The rounds that need no split go back and forth between the first part and `spare`.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hashrig.algorithm import Launch
from hashrig_plugins.cuckaroo29.rounds import CoarseRound, Edges, FineRound, Round

EDGE_BYTES = 8
MOST_PARTS = 4
_SLICED_ROUNDS = 2
_SALT = 0x9E3779B1


@dataclass(frozen=True)
class Kernels:
    """Launches that lack only their arguments and sizes."""

    generate: Launch
    split: Launch
    trim: Launch
    trim_coarse: Launch

    @property
    def tile(self) -> int:
        """The edges that one work-group of `split` reads."""
        return int(self.split.program.defines["STAGED"])

    @property
    def chunk(self) -> int:
        """See `coarse_index` in scatter.cl. Every kernel has the same."""
        return int(self.split.program.defines["CHUNK"])


@dataclass(frozen=True)
class Buckets:
    """Consecutive buckets in one buffer. Places and sizes are in edges."""

    buffer: str
    start: int
    numbers: range
    capacity: int
    counts: int
    """Where the buffer `counts` has the size of the first."""

    @property
    def end(self) -> int:
        return self.start + len(self.numbers) * self.capacity

    @property
    def arguments(self) -> tuple[int, int, int]:
        return self.start, self.counts, self.capacity

    @property
    def other_buffer(self) -> str:
        """One that is free when these are all the edges."""
        return "edges0" if self.buffer == "spare" else "spare"


def _salt(this: Round) -> int:
    return _SALT * this.after.rounds % 2**32


class Trimming:
    def __init__(self, kernels: Kernels, parts: int) -> None:
        self._kernels = kernels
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
            if isinstance(this, CoarseRound):
                coarse = [self._add_coarse_round(this, coarse[0], ways)]
            else:
                coarse = [self._add_pass(this, coarse, index, ways) for index in range(this.passes)]
        return coarse[0]

    def _place(self, buffer: str, start: int, numbers: range, capacity: int) -> Buckets:
        placed = Buckets(buffer, start, numbers, capacity, self.counts)
        self.counts += len(numbers)
        self.sizes |= Counter({buffer: placed.end * EDGE_BYTES})
        return placed

    def _coarse_capacity(self, edges: Edges, buckets: int) -> int:
        chunk = self._kernels.chunk
        return -(-edges.capacity(buckets, clumped=edges.rounds > 0) // chunk) * chunk

    def _add_generation(self, first: Round) -> list[Buckets]:
        capacity, each = self._coarse_capacity(first.before, first.ranges), first.ranges // len(self._parts)
        buffers = ("graph", "counts", *(self._parts * MOST_PARTS)[:MOST_PARTS])
        generate = self._kernels.generate
        self.launches.append(replace(generate, buffers=buffers, numbers=(first.ranges, capacity)))
        return [
            self._place(name, 0, range(part * each, (part + 1) * each), capacity)
            for part, name in enumerate(self._parts)
        ]

    def _add_coarse_round(self, this: CoarseRound, source: Buckets, ways: int) -> Buckets:
        coarse = self._place(source.other_buffer, 0, range(ways), self._coarse_capacity(this.after, ways))
        self.launches.append(
            replace(
                self._kernels.trim_coarse,
                buffers=("counts", source.buffer, coarse.buffer),
                groups=this.ranges,
                numbers=(*source.arguments, this.spans, _salt(this), *coarse.arguments, ways),
            )
        )
        return coarse

    def _add_pass(self, this: FineRound, sources: list[Buckets], index: int, ways: int) -> Buckets:
        each = this.ranges // this.passes
        numbers = range(index * each, (index + 1) * each)
        fine = self._place("spare", 0, range(each * this.ways), this.fine_capacity)
        self.launches += [
            self._split_launch(this, source, numbers, fine)
            for source in sources
            if numbers[0] in source.numbers
        ]

        buffer = self._parts[index]
        capacity = self._coarse_capacity(Edges(this.after.mean / this.passes, this.after.rounds), ways)
        # Later passes have yet to read the rest of a source that spans all the buckets.
        unread = next((s for s in sources if s.buffer == buffer and s.numbers != numbers), None)
        start = unread.end if unread and ways * capacity > unread.start else 0
        coarse = self._place(buffer, start, range(ways), capacity)
        salt = _salt(this) if this.shares_counters else 0
        self.launches.append(
            replace(
                self._kernels.trim,
                buffers=("counts", fine.buffer, buffer),
                groups=len(fine.numbers),
                numbers=(fine.counts, fine.capacity, salt, *coarse.arguments, ways),
            )
        )
        return coarse

    def _split_launch(self, this: FineRound, source: Buckets, numbers: range, fine: Buckets) -> Launch:
        skipped, tiles = numbers[0] - source.numbers[0], -(-source.capacity // self._kernels.tile)
        coarse = *source.arguments, len(source.numbers), skipped, tiles
        return replace(
            self._kernels.split,
            buffers=("counts", source.buffer, fine.buffer),
            groups=len(numbers) * tiles,
            numbers=(*coarse, fine.counts, fine.capacity, this.ranges, this.ways),
        )
