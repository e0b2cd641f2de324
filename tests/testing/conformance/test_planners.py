"""What the kit reports of a plan that mines all the same."""

import pytest

from hashrig.testing.conformance import LoadedKernel, Nonconformity, planners
from tests.testing.conformance.faulty import hashrig_algorithms

FAULTY = {algorithm.name: algorithm for algorithm in hashrig_algorithms()}


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("role", "unknown role 'table'"),
        ("large", "1,040 bytes of arguments, and OpenCL guarantees only 1,024"),
    ],
)
def test_it_is_reported_and_still_runs(name, complaint):
    with pytest.raises(Nonconformity, match=complaint):
        list(planners.sweep(FAULTY[name]))
    with LoadedKernel(FAULTY[name]) as kernel:
        assert kernel.agrees()
