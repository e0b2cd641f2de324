import os
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, settings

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


def pytest_unconfigure():
    _state.cleanup()
