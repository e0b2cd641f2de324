"""Tuning changes the speed of a kernel, never its hashes."""

import pytest

from hashrig.algorithm import PlanError
from tests.kernels.trial import DISTINCT, REGISTRY, ROLLING, Trial, small

VALUES = [
    (name, option.name, value)
    for name in DISTINCT
    for option in REGISTRY.algorithm(name).options
    for value in option.values
]


@pytest.mark.parametrize("name", [name for name, *choice in VALUES if choice == ["access", "staged"]])
def test_scratch_that_is_staged_through_local_memory(name, path):
    with Trial(small(name), {**path, "access": "staged"}) as trial:
        assert trial.plan.tuning["access"] == "staged"
        assert trial.agrees()


@pytest.mark.full
@pytest.mark.parametrize(("name", "option", "value"), VALUES)
def test_every_value_of_every_option(name, option, value, path):
    rolling = name in ROLLING and option == "versions"
    try:
        trial = Trial(small(name), {**path, option: value}, rolling=rolling)
    except PlanError as refusal:
        pytest.skip(str(refusal))
    with trial:
        assert trial.agrees()
