"""The kernels that the default device can run, against whole products. On a GPU that is every path it has."""

from dataclasses import replace

import pytest

from hashrig.algorithm import PlanError, PlanRequest, Work
from hashrig.devices.runtime.planning import PlanSpec
from hashrig.devices.runtime.searcher import Searcher
from hashrig_plugins.pearlhash.tile import TILE
from tests.plugins.kernels.trial import REGISTRY, Trial, device
from tests.plugins.pearlhash.products import VectorProduct, kernel_transcripts, mined_hashes
from tests.support import shared_json

PEARL = REGISTRY.algorithm("pearlhash")
HEADER = bytes(range(76))


def specs(**changes):
    """One for each path. A CPU runs the plain kernel as a GPU's plan has it."""
    limits = device().info.limits
    paths = (*PEARL.paths, "portable") if limits.gpu else ("portable",)
    for path in paths:
        spec = PlanSpec(
            PEARL, PlanRequest(replace(limits, gpu=True, **changes), {"path": path, "band": 4}), None
        )
        try:
            spec.plan()
        except PlanError:
            assert path in ("wgmma", "mma")
        else:
            yield spec


def assert_exact_hits(spec, first, count):
    searcher = Searcher(device(), spec)
    plan, target = searcher.plan, searcher.target_for(150, count)
    hits = searcher.search([Work(HEADER)], first, count, target)
    searcher.close()
    expected = {
        (nonce, *tile, value >> 192)
        for nonce in range(first, first + count)
        for tile, value in mined_hashes(plan, HEADER, nonce).items()
        if value <= target * plan.weight
    }
    assert len(expected) > 80
    assert {(hit.nonce, *TILE.unpack(hit.work.solution)[4:], hit.prefix) for hit in hits} == expected
    assert all(hit.agrees_with(PEARL.checker(hit.work, hit.nonce, None)) for hit in hits[::20])


@pytest.mark.parametrize("number", [2, *(pytest.param(n, marks=pytest.mark.full) for n in (0, 3))])
def test_transcripts_are_those_of_the_vectors(number):
    vector = shared_json("vectors/pearlhash.json")["vectors"][number]
    product = VectorProduct(vector)
    for spec in specs():
        transcript_of = kernel_transcripts(device(), spec.plan(), product)
        assert product.all_tiles_blake3(transcript_of) == vector["all_tiles_blake3"], spec.request.tuning


def test_the_small_matrices_give_exactly_the_judges_hits():
    limits = replace(device().info.limits, gpu=False)
    spec = PlanSpec(PEARL, PlanRequest(limits, {"path": "portable"}), None)
    assert_exact_hits(spec, 0xF1234567_FFFFFFFE, 5)


@pytest.mark.full
def test_a_gpus_matrices_give_exactly_the_judges_hits():
    """Five multiprocessors make trees that are no power of two, and share the blocks out unevenly."""
    for spec in specs(compute_units=5):
        assert_exact_hits(spec, 2**64 - 2, 2)


@pytest.mark.full
def test_the_kit_gives_a_gpu_matrices_whose_every_tile_the_host_can_check():
    with Trial(PEARL, {"path": "portable"}, gpu=True, compute_units=132) as trial:
        assert trial.searcher.results_per_nonce == 256
        assert trial.agrees()
