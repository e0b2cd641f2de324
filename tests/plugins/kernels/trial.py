"""The installed algorithms, and the conformance kit's loaded kernel."""

from hashrig.algorithm.registry import installed_plugins
from hashrig.devices.trials.trial import open_device
from hashrig.testing.conformance import LoadedKernel as Trial
from hashrig.testing.conformance.kernel import default_device, small, some_work

__all__ = ["Trial", "small", "some_work"]

REGISTRY = installed_plugins()
NAMES = list(REGISTRY.algorithms)
ROLLING = [name for name in NAMES if REGISTRY.algorithm(name).format.version_rolling]
_PLANNERS = {name: REGISTRY.algorithm(name).planner for name in reversed(NAMES)}
DISTINCT = sorted({getattr(planner, "func", planner): name for name, planner in _PLANNERS.items()}.values())
"""One name for each planner: algorithms that share one share its kernels."""
DISTINCT_KERNELS = [(name, False) for name in DISTINCT] + [(name, True) for name in ROLLING]


def device():
    return open_device(default_device().id)
