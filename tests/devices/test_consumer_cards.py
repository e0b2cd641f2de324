"""The kernels that GeForce and Radeon cards get: they assemble, fit local memory and spill nothing new."""

import pytest

from tests.devices.cross_compiling import CARDS, usage
from tests.plugins.kernels.trial import DISTINCT_KERNELS

pytestmark = pytest.mark.full

KNOWN_SPILLS = {
    ("cuckaroo29", "nvidia", "fast"): 48,  # `trim` is held to 64 registers, so that two groups fit.
    ("ethash", "nvidia", "fast"): 16,
    ("quantus", "nvidia", "fast"): 16,
    ("scrypt", "nvidia", "fast"): 16,
    ("pearlhash", "amd", "portable"): 1024,  # No card gets that path by default.
}
"""The most bytes that a kernel may spill."""


@pytest.mark.parametrize(("chip", "path"), [*((chip, "fast") for chip in CARDS), ("gfx1100", "portable")])
@pytest.mark.parametrize(("name", "rolling"), DISTINCT_KERNELS)
def test_the_kernels_fit_the_card(name, rolling, chip, path):
    kernels, allowed = usage(name, rolling, chip, path), KNOWN_SPILLS.get((name, CARDS[chip].vendor, path), 0)
    assert max(used.local_bytes for used in kernels.values()) <= CARDS[chip].local_memory
    assert {kernel: used for kernel, used in kernels.items() if used.spilled_bytes > allowed} == {}
