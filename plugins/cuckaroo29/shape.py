"""The sizes that the kernels are built with: their work-groups, and how they divide their local memory."""

import math
from dataclasses import dataclass, replace

from hashrig.algorithm import Launch, Program
from hashrig_plugins.common import kernel_source
from hashrig_plugins.cuckaroo29.proof import BLOCK_EDGES, EDGE_BITS
from hashrig_plugins.cuckaroo29.rounds import MOST_WAYS, CoarseRoom, FineRoom, FineRound, Round, schedule
from hashrig_plugins.cuckaroo29.trimming import EDGE_BYTES, Kernels

MOST_CYCLES = 8
USUAL_LOCAL_BYTES = 48 << 10
"""`split` and `trim` never take more, since they need several work-groups on a compute unit."""
_MOST_WAYS_WITH_MORE = 1024
_HELD_FOR_EACH_STAGED = 1.5
"""The first round keeps 63% of a bucket's edges."""
_GENERATE_GROUP, _SPLIT_GROUP = 128, 256
_SHRINKING_PER_BIT = 1.36
"""A small graph gets fewer buckets and counters in `trim_coarse`, so that it too runs every kernel."""


def _table_bytes(ways: int) -> int:
    """What `Staging` in scatter.cl takes beside its edges."""
    return 8 * ways + 64


def _resident(group: int) -> int:
    """One group computes while the other waits for memory. Two of 1,024 would have too few registers."""
    return 2 if group < 1024 else 1


@dataclass(frozen=True)
class Shape:
    edge_bits: int
    rounds: int
    parts: int
    local_bytes: int
    trim_group: int
    coarse_group: int
    """That of `trim_coarse`. It is a power of two, and only `trim`'s may be larger."""
    compute_units: int

    def launch(self, file: str, kernel: str, group: int, **defines: int) -> Launch:
        defines |= {"EDGE_BITS": self.edge_bits, "MOST_CYCLES": MOST_CYCLES}
        return Launch(Program(kernel_source(__package__, file), defines), kernel, group, groups=1)

    def trimming(self) -> tuple[Kernels, list[Round]]:
        fine, coarse = self._fine_room(), self._coarse_room()
        rounds = schedule(self.edge_bits, self.rounds, self.parts, fine, coarse)
        splitting = [each for each in rounds if isinstance(each, FineRound)]
        # A round of `trim` fills the buckets of the round after it.
        filled = max((each.ranges for each in rounds[1 : len(splitting) + 1]), default=1)
        kernels = Kernels(
            generate=self._generate(rounds[0].ranges),
            split=self._split(fine, max((each.ways for each in splitting), default=1)),
            trim=self._trim(fine, filled),
            trim_coarse=self._trim_coarse(coarse),
        )
        return kernels, rounds

    @property
    def _chunk(self) -> int:
        return min(_SPLIT_GROUP, self.coarse_group)

    def _staged(self, local_bytes: int) -> int:
        """The edges that a work-group sorts in so much local memory. A small graph gets fewer."""
        return min(local_bytes // EDGE_BYTES, max(512, 1 << self.edge_bits - 6))

    def _fine_room(self) -> FineRoom:
        staged = self._staged(min(self.local_bytes, USUAL_LOCAL_BYTES) - _table_bytes(MOST_WAYS))
        held = math.ceil(staged * _HELD_FOR_EACH_STAGED / self.trim_group) * self.trim_group
        return FineRoom(held, staged, 1 << min(self.edge_bits, (16 * staged).bit_length() - 1))

    def _coarse_room(self) -> CoarseRoom:
        """Half the local memory is for the tables, and one bit of each counter. The other bit is in the half
        that later stages the edges.
        """
        ways = MOST_WAYS if self.local_bytes <= USUAL_LOCAL_BYTES else _MOST_WAYS_WITH_MORE
        shrinking = _SHRINKING_PER_BIT ** (EDGE_BITS - self.edge_bits)
        counters = int((self.local_bytes // 2 - _table_bytes(ways)) * 8 / shrinking) // 32 * 32
        ways = math.ceil(ways / shrinking)
        at_once = min(self.compute_units * _resident(self.coarse_group), ways)
        return CoarseRoom(counters, range(at_once, ways + 1, at_once))

    def _sorting(self, kernel: str, group: int, held: int, staged: int, ways: int, **defines: int) -> Launch:
        defines |= {"HELD": held, "STAGED": staged, "MOST_WAYS": ways, "CHUNK": self._chunk}
        return self.launch(f"{kernel}.cl", kernel, group, **defines)

    def _generate(self, ways: int) -> Launch:
        group = min(_GENERATE_GROUP, self.coarse_group)
        turns = math.ceil(BLOCK_EDGES / (self._staged(self.local_bytes - _table_bytes(ways)) // group))
        held = math.ceil(BLOCK_EDGES / turns)
        bare = self._sorting("generate", group, held, held * group, ways, PARTS=self.parts, RESIDENT_GROUPS=3)
        return replace(bare, groups=(1 << self.edge_bits) // BLOCK_EDGES // group)

    def _split(self, room: FineRoom, ways: int) -> Launch:
        held = room.staged // self._chunk
        return self._sorting("split", self._chunk, held, held * self._chunk, ways)

    def _trim(self, room: FineRoom, ways: int) -> Launch:
        group, bits = self.trim_group, room.counters.bit_length() - 1
        defines = {"COUNTER_BITS": bits, "RESIDENT_GROUPS": _resident(group)}
        return self._sorting("trim", group, room.held // group, room.staged, ways, **defines)

    def _trim_coarse(self, room: CoarseRoom) -> Launch:
        group = self.coarse_group
        held = max(1, self._staged(self.local_bytes // 2) // group)
        defines = {"COUNTERS": room.counters, "RESIDENT_GROUPS": _resident(group)}
        return self._sorting("trim_coarse", group, held, held * group, room.ranges[-1], **defines)
