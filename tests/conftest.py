import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import hashrig.devices  # noqa: F401  It sets pyopencl up, so it must come before a test imports that.

ROOT = Path(__file__).parent.parent

# Compiled kernels are kept between runs, inside the checkout. Nothing is written to the user's own folders.
os.environ.setdefault("HASHRIG_CACHE_DIR", str(ROOT / ".tools" / "test-cache"))
_state = tempfile.TemporaryDirectory(prefix="hashrig-test-state-")
os.environ["HASHRIG_STATE_DIR"] = _state.name
# One thread for each CPU device leaves the pool and the supervisor room to run.
os.environ.setdefault("POCL_MAX_PTHREAD_COUNT", "1")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_inherited_driver_cache():
    """A test that loads a driver sets this variable, which would override later tests' own cache folders."""
    os.environ.pop("POCL_CACHE_DIR", None)


def pytest_unconfigure():
    _state.cleanup()
