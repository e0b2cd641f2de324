"""Finds every cycle of a small graph on the host, to measure the kernels against."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hashrig.algorithm import Plan, Work
from hashrig_plugins.common.jit import jit
from hashrig_plugins.cuckaroo29.checker import block_nodes
from hashrig_plugins.cuckaroo29.proof import BLOCK_EDGES, CYCLE_LENGTH, SOLUTION


@jit
def _core(nodes: NDArray[np.uint32]) -> NDArray[np.intp]:
    """The numbers of the edges that no amount of trimming removes."""
    alive, before = np.arange(len(nodes)), 0
    degrees = np.zeros(len(nodes), np.int32)
    while len(alive) != before:
        before = len(alive)
        for side in range(2):
            ends = nodes[:, side][alive]
            for node in ends:
                degrees[node] += 1
            alive = alive[degrees[ends] > 1]
            degrees[ends] = 0
    return alive


def solutions(edge_bits: int, work: Work, nonce: int, plan: Plan) -> Iterator[bytes]:
    blocks = np.arange((1 << edge_bits) // BLOCK_EDGES)
    nodes = block_nodes(work.header, nonce, blocks, edge_bits).reshape(-1, 2)
    ends = {int(number): ((0, int(nodes[number, 0])), (1, int(nodes[number, 1]))) for number in _core(nodes)}
    edges_at = defaultdict(list)
    for number, pair in ends.items():
        for node in pair:
            edges_at[node].append(number)

    def cycles(path: list[int], visited: list[tuple[int, int]]) -> Iterator[bytes]:
        """Those that continue this path, whose first edge is their lowest."""
        if len(path) == CYCLE_LENGTH:
            if visited[-1] == visited[0]:
                yield SOLUTION.pack(*sorted(path))
        elif visited[-1] not in visited[:-1]:
            for number in edges_at[visited[-1]]:
                if number > path[0] and number != path[-1]:
                    yield from cycles([*path, number], [*visited, ends[number][len(visited) % 2]])

    for number, pair in ends.items():
        yield from cycles([number], list(pair))
