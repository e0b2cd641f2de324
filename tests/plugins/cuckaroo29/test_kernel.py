"""The kernels against a lossless search on the host."""

from functools import cache

import numpy as np
import pyopencl as cl
import pytest

from hashrig.algorithm.work import MAX_TARGET
from hashrig.mining.cards.health import Health
from tests.plugins.kernels.trial import REGISTRY, Trial, small, some_work

SMALL = small("cuckaroo29")
GRAPHS = 2100


@cache
def cycles():
    work = some_work(SMALL)
    return {(nonce, cycle) for nonce in range(GRAPHS) for cycle in SMALL.solutions(work, nonce, None)}


def test_a_graph_yields_what_the_format_says():
    assert len(cycles()) == pytest.approx(GRAPHS * SMALL.format.results_per_hash, rel=0.3)


@pytest.mark.parametrize("parts", [1, 4])
def test_every_cycle_is_found_and_one_graph_may_have_two(parts):
    nonces = {nonce for nonce, _ in cycles()}
    assert len(nonces) < len(cycles())
    with Trial(SMALL, {"parts": parts}) as trial:
        hits = [hit for nonce in nonces for hit in trial.searcher.search(trial.works, nonce, 1, MAX_TARGET)]
    assert {(hit.nonce, hit.work.solution) for hit in hits} == cycles()


def test_a_card_counts_as_quiet_only_after_many_graphs_without_a_cycle():
    with Trial(SMALL) as trial:
        expected = trial.searcher.expected_hits(1, MAX_TARGET // 1000)
    health = Health()
    assert 1000 < next(graphs for graphs in range(2000) if health.searched(expected, 0)) < 1100


@pytest.mark.full
@pytest.mark.parametrize(("local_kib", "group"), [(48, 512), (32, 256)])
def test_no_bucket_of_a_gpus_size_overflows(local_kib, group):
    tuning = {"parts": 4, "local_kib": local_kib, "work_group": group, "rounds": 32}
    with Trial(REGISTRY.algorithm("cuckaroo29", {"edge_bits": 23}), tuning) as trial:
        searcher = trial.searcher
        counts = np.empty(searcher._buffers["counts"].size // 4, np.uint32)
        for nonce in range(3):
            trial.shares(nonce, 1)
            cl.enqueue_copy(searcher.queue, counts, searcher._buffers["counts"])
            for launch in (launch for launch in trial.plan.search if launch.kernel == "trim"):
                fine, fine_capacity, _, _, coarse, coarse_capacity, ways = launch.numbers
                assert counts[fine : fine + launch.groups].max() <= fine_capacity
                assert counts[coarse : coarse + ways].max() <= coarse_capacity
                kept = counts[coarse : coarse + ways].sum() / launch.groups
                assert kept < 0.97 * launch.program.defines["STAGED"]
