from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hashrig.algorithm import DoesNotFit, Limits, PlanError, PlanRequest
from hashrig.devices.runtime.planning import PlanSpec
from hashrig.testing.conformance.planners import check_fit, odd_device
from hashrig_plugins.pearlhash import planner
from hashrig_plugins.pearlhash.tile import MOST_ROWS
from tests.plugins.kernels.trial import REGISTRY

H100 = Limits(70 << 30, 20 << 30, 49152, 1024, 132, vendor="nvidia", compute_capability=(9, 0))


def spec(limits, **tuning):
    return PlanSpec(REGISTRY.algorithm("pearl"), PlanRequest(limits, tuning), None)


@pytest.mark.parametrize(
    ("changes", "ladder"),
    [
        ({}, "wgmma mma dot portable"),
        ({"compute_capability": (12, 0)}, "mma dot portable"),
        ({"compute_capability": (7, 5)}, "mma dot portable"),
        ({"compute_capability": (7, 0)}, "dot portable"),
        ({"vendor": "amd", "compute_capability": (0, 0)}, "dot portable"),
    ],
)
def test_each_card_starts_at_its_fastest_path_and_can_fall_back(changes, ladder):
    best = spec(replace(H100, **changes))
    plans = [each.plan() for each in (best, *best.slower_paths())]
    assert [plan.tuning["path"] for plan in plans] == ladder.split()
    assert [plan.search[-1].program.ptx_target for plan in plans] == [
        "sm_90a" if path == "wgmma" else "" for path in ladder.split()
    ]


def test_a_path_that_the_card_lacks_is_refused():
    with pytest.raises(PlanError, match="cannot run the path wgmma"):
        spec(replace(H100, compute_capability=(8, 9)), path="wgmma").plan()


def test_little_memory_shortens_the_batch_and_then_shrinks_the_matrices():
    plans = [spec(replace(H100, memory=mib << 20)).plan() for mib in (4096, 768, 200, 2)]
    assert [(plan.max_batch, plan.hashes_per_nonce // 2048) for plan in plans] == [
        (16, 16896 * 98304),
        (16, 16896 * 98304),
        (4, 16896 * 25344),
        (2, 256 * 384),
    ]
    with pytest.raises(DoesNotFit, match=r"pearlhash needs 1\.03"):
        spec(replace(H100, memory=1 << 20)).plan()


@settings(max_examples=300)
@given(
    limits=st.randoms(use_true_random=False).map(odd_device),
    path=st.sampled_from(["fast", *planner.PATHS, "portable"]),
    band=st.sampled_from(planner.BAND.values),
)
def test_a_plan_has_what_its_kernels_assume(limits, path, band):
    chosen = spec(limits, path=path, band=band)
    try:
        plan = chosen.plan()
    except PlanError as error:
        assert isinstance(error, DoesNotFit) or "cannot run the path" in str(error)  # noqa: PT017
        return
    check_fit(plan, chosen)
    product, a, b = plan.search[2], plan.search[1].program.defines, plan.per_job[2].program.defines
    m, n, height, width = (a[name] for name in ("ROWS_A", "ROWS_B", "TILE_HEIGHT", "TILE_WIDTH"))
    assert max(m, n) <= MOST_ROWS
    assert m % 64 == n % 64 == m % (a["BLOCK_ROWS"] * product.program.defines.get("BAND", 1)) == 0
    assert n % b["BLOCK_ROWS"] == a["SPAN"] % height == b["SPAN"] % width == 0
    assert 32 <= height * width <= 256
    assert (plan.hashes_per_nonce, plan.weight) == (m * n * 2048, height * width * 2048)
    assert plan.max_batch * m * 2048 < 2**31
    if plan.tuning["path"] == "wgmma":
        assert (product.groups * 128, n % 384) == (m, 0)
    elif plan.tuning["path"] != "mma":
        assert product.global_size(3) == 3 * m * n // 64
