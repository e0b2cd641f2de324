"""Solvers, long attempts, ladders of paths and inexact kernels, in a running miner and in the kit."""

import json
import sys

import numpy as np
import pytest

from hashrig.mining.cards.health import Health
from hashrig.testing.pool import LocalPool
from tests.mining.rig import Rig, entry, toy_environment
from tests.mining.toy_attempts import DIALECT, TOY_INEXACT, TOY_SOLVER, TOY_WORSE
from tests.support import hashrig

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs PoCL")
TOYS = "toy_attempts"


async def test_a_solver_falls_back_along_its_paths_and_each_solution_is_a_share(tmp_path):
    async with (
        LocalPool(TOY_SOLVER, dialect=DIALECT, target=2**240) as pool,
        Rig(
            tmp_path,
            {"pools": [entry(pool)]},
            toy=TOYS,
            env={"TOY_PATHS": "broken wrong sound", "TOY_DELAY": "20000"},
        ) as rig,
    ):
        await rig.until(lambda: len({share.nonce for share in pool.shares}) < len(pool.shares))
        totals = await rig.stop()
    assert [event["tuning"] for event in rig.seen("self-test passed")] == [{"path": "sound"}]
    assert [e["event"].rpartition("; ")[2] for e in rig.seen("the ") if "; trying" in e["event"]] == [
        "trying the wrong kernel",
        "trying the sound kernel",
    ]
    assert (totals["rejected"], rig.seen("hardware error")) == (0, [])


async def test_a_clean_job_does_not_wait_for_a_long_attempt(tmp_path):
    """Each attempt would outlast many jobs, so a job can start only if the last one's attempt is given up."""
    async with (
        LocalPool(TOY_SOLVER, dialect=DIALECT, job_interval=3600) as pool,
        Rig(
            tmp_path, {"pools": [entry(pool)]}, toy=TOYS, env={"TOY_STEPS": "200", "TOY_DELAY": "20000"}
        ) as rig,
    ):
        await rig.next("job started")
        for _ in range(5):
            pool.new_job()
            await rig.next("job started", job=pool.jobs[-1].id)
        await rig.stop()
    assert (rig.seen("final summary")[0]["hashes"], rig.seen("replacing")) == (0, [])


async def test_declared_false_hits_are_no_hardware_errors_and_a_card_that_errs_more_is_parked(tmp_path):
    async with LocalPool(TOY_WORSE) as worse, LocalPool(TOY_INEXACT, share_rate=150) as inexact:
        pools = [entry(worse), entry(inexact)]
        async with Rig(tmp_path, {"pools": pools}, toy=TOYS) as rig:
            assert "disagree" in (await rig.next("the device cannot mine toyworse"))["reason"]
            await rig.until(lambda: inexact.accepted > 400)
            await rig.stop(inexact)
    assert not rig.seen("hardware error")
    assert not worse.accepted


@pytest.mark.parametrize(("wrong_part", "parked"), [(0.007, False), (0.3, True)])
def test_a_declared_rate_excuses_that_many_wrong_results_and_no_more(wrong_part, parked):
    health, errors, fault = Health(), 0, None
    for wrong in (np.random.default_rng(1).random(500 if parked else 500_000) < wrong_part).tolist():
        if not health.is_declared(wrong, 0.007):
            errors, fault = errors + wrong, fault or health.checked(not wrong)
    assert (bool(errors), bool(fault)) == (parked, parked)


@pytest.mark.parametrize(
    ("name", "failed"),
    [("toysolver", False), pytest.param("toyinexact", False, marks=pytest.mark.full), ("toyworse", True)],
)
def test_the_kit(tmp_path, name, failed):
    result = hashrig("plugin", "test", name, "--quick", "--json", env=toy_environment(tmp_path, TOYS))
    assert json.loads(result.stdout)["ok"] != failed, result.stdout


def test_a_ticker_stands_for_its_algorithm_unless_two_have_it(tmp_path):
    environment = toy_environment(tmp_path, TOYS)
    assert "job.seed" in hashrig("plugin", "source", "inex", env=environment).stdout
    assert (
        "the ticker TICK is ambiguous; write the algorithm: toysolver"
        in hashrig("plugin", "source", "tick", env=environment).stderr
    )
