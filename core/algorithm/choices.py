"""What the operator chose for one algorithm on one device."""

from dataclasses import dataclass, field
from pathlib import Path

from hashrig.algorithm.plan import Tuning


@dataclass(frozen=True)
class Choices:
    tuning: Tuning = field(default_factory=dict)
    batch_size: int | None = None
    """Nonces in each batch. None adapts it to the batch time."""
    intensity: int | None = None
    """sgminer's: a batch of 2 ** intensity nonces."""
    xintensity: int | None = None
    """sgminer's: a batch of this many nonces for each shader."""
    worksize: int | None = None
    """sgminer's name for the option `work_group`."""
    thread_concurrency: int | None = None
    """sgminer's name for the option `concurrency`."""
    kernel: Path | None = None
    """The operator's own source for the search kernels."""
