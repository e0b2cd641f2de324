"""Oclgrind simulates a device, and logs every race and every access outside a buffer."""

from dataclasses import replace
from pathlib import Path

import pytest

from hashrig.algorithm.work import MAX_TARGET
from hashrig.devices.searcher import Searcher
from tests.devices.toy import Card, elsewhere, toy
from tests.kernels.trial import DISTINCT_KERNELS, Trial, small
from tests.support import program

# Its optimiser turns shifts into an instruction that its interpreter lacks.
ROTATIONS = """
#define rotl(x, bits) rotate((uint)(x), (uint)(bits))
#define rotr(x, bits) rotl(x, 32 - (bits))
#define rotl64(x, bits) rotate((ulong)(x), (ulong)(bits))
"""
SLOW = {
    "neoscrypt": ("#define ROWS 128", "#define ROWS 2"),
    "scrypt": ("#define STEPS 1024", "#define STEPS 16"),
}
"""Kernels that take minutes here, and an edit that shortens them but keeps how they use memory."""


def for_the_simulator(algorithm, edit):
    def edited(launch):
        assert edit[0] in launch.program.source
        source = ROTATIONS + launch.program.source.replace(*edit)
        return replace(launch, program=replace(launch.program, source=source))

    def planner(request):
        plan = algorithm.planner(request)
        setup = tuple(replace(setup, launch=edited(setup.launch)) for setup in plan.setup)
        return replace(plan, search=tuple(map(edited, plan.search)), setup=setup)

    if dataset := algorithm.dataset:
        tiny = replace(dataset.epoch(0), cache_bytes=7 * 64, dataset_bytes=31 * 128)
        dataset = replace(dataset, epoch=lambda _: tiny)
    return replace(algorithm, planner=planner, dataset=dataset)


def simulate(name, rolling, edit=None):
    """A GPU's plan at its smallest: two work-groups, the last one part full, and two dataset buffers."""
    algorithm = for_the_simulator(small(name), edit or ("", ""))
    buffer = 2048 if algorithm.dataset else 1 << 20
    limits = {"gpu": True, "max_work_group": 16, "compute_units": 1, "max_buffer": buffer}
    with Trial(algorithm, {"path": "portable"}, rolling=rolling, load=Searcher, **limits) as trial:
        count = trial.plan.search[0].work_group * trial.plan.search[0].per_item + 1
        found = trial.searcher.search(trial.works, 5, count, MAX_TARGET) if edit else trial.shares(5, count)
        return len(found) == count * trial.plan.headers


def simulate_a_fault(expression):
    Card().load(toy(error=f"0 * ({expression})")).close()


@pytest.fixture
def oclgrind(tmp_path):
    """Calls a function with Oclgrind as its device. Oclgrind's log is the only sign of a fault."""
    library = Path(program("oclgrind")).resolve().parent.parent / "lib/oclgrind/liboclgrind-rt-icd.so"
    (icd := tmp_path / "oclgrind.icd").write_text(f"{library}\n")
    log = tmp_path / "log"
    env = {
        "OCL_ICD_VENDORS": str(icd),
        "HASHRIG_TEST_DEVICE": "cpu-oclgrind-0",
        "OCLGRIND_DATA_RACES": "1",
        "OCLGRIND_MAX_ERRORS": "5",
        "OCLGRIND_LOG": str(log),
    }
    return lambda *call: (elsewhere(env, *call), log.read_text())


@pytest.mark.parametrize(
    ("fault", "sign"), [("results[1].count = 1", "Invalid write"), ("results->unused[0] = i", "data race")]
)
def test_oclgrind_would_notice(oclgrind, fault, sign):
    assert sign in oclgrind(simulate_a_fault, fault)[1]


@pytest.mark.parametrize(("name", "rolling"), DISTINCT_KERNELS)
def test_oclgrind_finds_no_race_or_overrun(oclgrind, name, rolling):
    assert oclgrind(simulate, name, rolling, SLOW.get(name)) == (True, "")


@pytest.mark.full
@pytest.mark.parametrize("name", SLOW)
def test_oclgrind_on_the_whole_of_a_slow_kernel(oclgrind, name):
    assert oclgrind(simulate, name, False) == (True, "")
