"""The built-in algorithms pass the kit that outside ones do."""

from unittest import SkipTest

import pytest

from hashrig.algorithm.work import MAX_TARGET
from hashrig.testing.conformance import cases, oclgrind
from tests.plugins.kernels.trial import DISTINCT, NAMES, REGISTRY, Trial, small
from tests.support import program

QUICK_CASES = {
    **dict.fromkeys(("firopow", "evrprogpow", "meowpow", "progpowz"), ("has", "planner")),
    **dict.fromkeys(("autolykos2", "octopus"), ("has", "planner", "kernel")),
}
"""For these algorithms, how the names of the quick cases begin."""


def only_in_a_full_run(name, case):
    if not case.name.startswith(QUICK_CASES.get(name, "")):
        return True
    if case.name.endswith("access=staged"):  # What GPUs run by default, and no CPU does.
        return False
    if name == "cuckaroo29" and case.name.endswith(("target edges", "batches in flight")):
        return True  # Each searches 500 graphs or more.
    return case.long or (name not in DISTINCT and case.name.startswith("Oclgrind"))


CASES = [
    pytest.param(case, id=f"{name}-{case}", marks=[pytest.mark.full] * only_in_a_full_run(name, case))
    for name in NAMES
    for case in cases(name)
    if name in DISTINCT or "tuning:" not in case.name
]


@pytest.mark.parametrize("case", CASES)
def test_conformance(case):
    if case.name.startswith("Oclgrind"):
        program("oclgrind")
    try:
        case.run()
    except SkipTest:
        # A device may be too small for a tuning value or a real dataset. Nothing else may be left out.
        assert case.long or ("dataset:" in case.name and "several" not in case.name)
        raise


@pytest.mark.full
@pytest.mark.parametrize("name", [name for name in DISTINCT if REGISTRY.algorithm(name).shortened])
def test_oclgrind_on_the_whole_of_a_slow_kernel(name):
    program("oclgrind")
    oclgrind.races_and_overruns(name, False, shorten=False)


def test_no_batch_runs_past_the_last_nonce():
    with Trial(small("sha256d")) as trial, pytest.raises(ValueError, match="outside"):
        trial.searcher.start(trial.works, 2**32 - 1, 2, MAX_TARGET)
