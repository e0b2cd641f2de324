"""The product that hashrig mines, and the solution that names one of its tiles."""

import struct
from collections.abc import Iterator

from hashrig.algorithm import Plan, Work

DEPTH, RANK = 2048, 128
"""The least k that the rules allow, and the only rank that earns in full."""
FILL = 64
"""Every entry before noise. With 64 no noised entry is negative, so matrix units draw the least power."""
MOST_ROWS = 1 << 17
"""No plan has more. The checker refuses more, so that a faulty card cannot make it hash gigabytes."""
TILE = struct.Struct("<6I")
"""The rows of A and of B, a tile's height and width, and its first row and column."""


def every_tile(work: Work, nonce: int, plan: Plan) -> Iterator[bytes]:
    defines = plan.search[-1].program.defines
    m, n, height, width = (int(defines[name]) for name in ("ROWS_A", "ROWS_B", "TILE_HEIGHT", "TILE_WIDTH"))
    for row in range(0, m, height):
        for column in range(0, n, width):
            yield TILE.pack(m, n, height, width, row, column)
