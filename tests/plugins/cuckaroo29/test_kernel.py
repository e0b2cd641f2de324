"""The kernels against a lossless search on the host."""

from functools import cache

import numpy as np
import pyopencl as cl
import pytest

from hashrig.algorithm.work import MAX_TARGET
from hashrig.mining.cards.health import Health
from hashrig_plugins.cuckaroo29.checker import block_nodes
from hashrig_plugins.cuckaroo29.proof import BLOCK_EDGES
from tests.plugins.kernels.trial import REGISTRY, Trial, small, some_work

SMALL = small("cuckaroo29")
GRAPHS = 2100


@cache
def cycles():
    work = some_work(SMALL)
    return {(nonce, cycle) for nonce in range(GRAPHS) for cycle in SMALL.solutions(work, nonce, None)}


def test_a_graph_yields_what_the_format_says():
    assert len(cycles()) == pytest.approx(GRAPHS * SMALL.format.results_per_hash, rel=0.3)


@pytest.mark.parametrize(("parts", "local_kib"), [(1, 32), (4, 32), (1, 192)])
def test_every_cycle_is_found_and_one_graph_may_have_two(parts, local_kib):
    nonces = {nonce for nonce, _ in cycles()}
    assert len(nonces) < len(cycles())
    with Trial(SMALL, {"parts": parts, "local_kib": local_kib}) as trial:
        kernels = {launch.kernel for launch in trial.plan.search}
        assert ("trim" in kernels, "trim_coarse" in kernels) == (local_kib == 32, True)
        hits = [hit for nonce in nonces for hit in trial.searcher.search(trial.works, nonce, 1, MAX_TARGET)]
    assert {(hit.nonce, hit.work.solution) for hit in hits} == cycles()


def test_a_card_counts_as_quiet_only_after_many_graphs_without_a_cycle():
    with Trial(SMALL) as trial:
        expected = trial.searcher.expected_hits(1, MAX_TARGET // 1000)
    health = Health()
    assert 1000 < next(graphs for graphs in range(2000) if health.searched(expected, 0)) < 1100


def counts_of_graph(trial, nonce):
    searcher = trial.searcher
    counts = np.empty(searcher._buffers["counts"].size // 4, np.uint32)
    trial.shares(nonce, 1)
    cl.enqueue_copy(searcher.queue, counts, searcher._buffers["counts"])
    return counts


def test_a_round_with_a_counter_for_each_node_keeps_exactly_the_edges_that_share_one():
    with Trial(SMALL, {"local_kib": 192}) as trial:
        counts = counts_of_graph(trial, 7)
    edges = block_nodes(trial.work.header, 7, np.arange(2**15 // BLOCK_EDGES), 15).reshape(-1, 2)
    for side, launch in enumerate([k for k in trial.plan.search if k.kernel == "trim_coarse"][:2]):
        edges = edges[np.bincount(edges[:, side])[edges[:, side]] > 1]
        first, _, ways = launch.numbers[-3:]
        assert counts[first : first + ways].sum() == len(edges)


@pytest.mark.full
@pytest.mark.parametrize(("local_kib", "group", "parts"), [(192, 512, 1), (48, 512, 4), (32, 256, 4)])
def test_no_bucket_of_a_gpus_size_overflows(local_kib, group, parts):
    tuning = {"parts": parts, "local_kib": local_kib, "work_group": group, "rounds": 40}
    with Trial(REGISTRY.algorithm("cuckaroo29", {"edge_bits": 23}), tuning) as trial:
        for nonce in range(3):
            counts = counts_of_graph(trial, nonce)
            for launch in (launch for launch in trial.plan.search if launch.kernel.startswith("trim")):
                coarse, coarse_capacity, ways = launch.numbers[-3:]
                assert counts[coarse : coarse + ways].max() <= coarse_capacity
                if launch.kernel == "trim":
                    fine, fine_capacity = launch.numbers[:2]
                    assert counts[fine : fine + launch.groups].max() <= fine_capacity
                    kept = counts[coarse : coarse + ways].sum() / launch.groups
                    assert kept < 0.97 * launch.program.defines["STAGED"]
