"""Times a loaded kernel by the wall clock, and confirms its count by the hits that it finds."""

import contextlib
import math
import random
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

from hashrig.algorithm.evidence import Hit, mismatches
from hashrig.devices.hardware.sensors import Sensors
from hashrig.devices.info import SelfTestError
from hashrig.devices.runtime.batch import Batch
from hashrig.devices.runtime.pacing import BatchSizer
from hashrig.devices.runtime.searcher import Searcher
from hashrig.devices.trials.trial import Trial
from hashrig.process.channel import keep_alive

WINDOWS = 5
TOLERANCE = 0.015
_QUEUED = 2
_POLL_SECONDS = 0.0005
_WARM_UP_SECONDS = 1.0
_SENSOR_SECONDS = 0.1
_HITS_IN_A_BATCH = 64
_HOST_SAMPLE = 64
_RECOUNT = 4
_SLOW_COUNT_SECONDS = 5
"""A kernel whose hits are slow to come is counted for about this long, with a wider tolerance."""


@dataclass(frozen=True)
class Speed:
    rate: float
    windows: tuple[float, ...]
    batch_size: int
    watts: float | None

    @property
    def spread(self) -> float:
        """From the slowest window to the fastest, as a fraction of the rate."""
        return (max(self.windows) - min(self.windows)) / self.rate


@dataclass(frozen=True)
class Confirmation:
    hits: int
    checked_on_host: int
    counted_rate: float
    implied_rate: float
    tolerance: float

    @property
    def deviation(self) -> float:
        return self.implied_rate / self.counted_rate - 1

    @property
    def fault(self) -> str | None:
        if abs(self.deviation) <= self.tolerance:
            return None
        return (
            f"the rate that {self.hits:,} hits imply is {self.deviation:+.1%} from the counted one, "
            f"and {self.tolerance:.1%} is allowed"
        )


class SpeedTest:
    def __init__(self, trial: Trial, searcher: Searcher, batch_time: float) -> None:
        self._trial, self._searcher = trial, searcher
        self._sizer = BatchSizer.for_plan(searcher.plan, trial.device, trial.choices, batch_time)

    def speed(self, seconds: float) -> Speed:
        with (
            _power_readings(self._trial.device.pci) as readings,
            contextlib.closing(self._batches(0, lambda: self._sizer.size)) as batches,
        ):

            def window(length: float, start: float) -> tuple[int, float]:
                hashes, now = 0, start
                while now - start < length:
                    batch, _, now = next(batches)
                    self._sizer.record(batch.count, batch.seconds())
                    hashes += batch.hashes
                return hashes, now

            _, start = window(min(_WARM_UP_SECONDS, seconds / 3), time.perf_counter())
            total, end, rates = 0, start, []
            for _ in range(WINDOWS):
                hashes, now = window(seconds / WINDOWS, end)
                rates.append(hashes / (now - end))
                total, end = total + hashes, now
        # A card reports its power as an average over the last second or so, so early readings are low.
        late = [watts for when, watts in readings if (start + end) / 2 <= when <= end]
        watts = statistics.fmean(late) if late else None
        return Speed(total / (end - start), tuple(rates), self._sizer.size, watts)

    def confirm(self, wanted: int) -> Confirmation:
        """Count the hashes that should give `wanted` hits. Raises SelfTestError for a hit that is false.

        Chance alone takes one count in 370 past three standard deviations, so such a count is carried on.
        """
        searcher, size = self._searcher, self._sizer.size
        plan = searcher.plan
        most = min(_HITS_IN_A_BATCH, size * searcher.results_per_nonce * (1 if plan.solution_bytes else 0.5))
        target = searcher.target_for(most, size)
        if plan.sliced or plan.solution_bytes:
            wanted = min(
                wanted,
                max(10, round(searcher.expected_hits(1, target) * self._sizer.rate * _SLOW_COUNT_SECONDS)),
            )
        tolerance = max(TOLERANCE, 3 / math.sqrt(wanted)) + plan.miss_rate
        hashes, expected, found, sample = 0, 0.0, 0, []
        with contextlib.closing(self._batches(target, lambda: size)) as batches:
            now = start = next(batches)[2]
            for goal in (wanted, wanted * _RECOUNT):
                while expected < goal:
                    batch, hits, now = next(batches)
                    hashes, found = hashes + batch.hashes, found + len(hits)
                    expected += searcher.expected_hits(batch.count, target)
                    sample += random.sample(hits, min(len(hits), 2))
                if abs(found / expected - 1) <= tolerance:
                    break
        sample = random.sample(sample, min(len(sample), _HOST_SAMPLE))
        if wrong := mismatches(sample, self._trial.host.hash):
            raise SelfTestError(f"a hit is false: {wrong[0]}")
        if stray := next((hit for hit in sample if not hit.claims(target)), None):
            raise SelfTestError(f"a hit is false: {stray.prefix:016x} misses the target {target:064x}")
        rate = hashes / (now - start)
        return Confirmation(found, len(sample), rate, rate * found / expected, tolerance)

    def _batches(
        self, target: int, size: Callable[[], int]
    ) -> Generator[tuple[Batch, list[Hit], float], None, None]:
        """Each batch with its hits and the time of its end. No header and nonce is hashed twice."""
        searcher, nonces = self._searcher, 1 << self._searcher.algorithm.format.nonce_bits
        queued: deque[Batch] = deque()
        first = nonces
        try:
            while True:
                while len(queued) < _QUEUED:
                    count = min(size(), nonces)
                    if first + count > nonces:
                        works, first = tuple(searcher.versions(self._trial.work())), 0
                    queued.append(searcher.start(works, first, count, target))
                    first += count
                while not queued[0].done():
                    time.sleep(_POLL_SECONDS)
                batch, now = queued.popleft(), time.perf_counter()
                keep_alive()
                yield batch, batch.hits(), now
        except GeneratorExit:
            for batch in queued:
                batch.hits()


@contextlib.contextmanager
def _power_readings(pci: str | None) -> Iterator[list[tuple[float, float]]]:
    """Times and watts, from a thread, since a sensor can take longer to answer than a batch lasts."""
    readings: list[tuple[float, float]] = []
    over = threading.Event()
    sensors = Sensors()
    sensors.read(pci)  # The first reading starts the vendor's library, which can hold up launches.

    def watch() -> None:
        while not over.wait(_SENSOR_SECONDS):
            if watts := sensors.read(pci).watts:
                readings.append((time.perf_counter(), watts))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield readings
    finally:
        over.set()
