"""Loads a trial's kernel, tests it and measures it."""

from dataclasses import dataclass

from hashrig.devices.runtime import tuned
from hashrig.devices.trials.measuring import Confirmation, Speed, SpeedTest
from hashrig.devices.trials.trial import Trial, load_tested
from hashrig.devices.trials.tuning_hint import lowest_good_rate
from hashrig.process.channel import notify_parent
from hashrig.text import format_rate

_FAR_BELOW = 0.8


@dataclass(frozen=True)
class Method:
    seconds: float
    batch_time: float
    hits: int = 0
    """How many hits confirm the count, if any."""
    stored_tuning: bool = False


@dataclass(frozen=True)
class Benchmark:
    speed: Speed
    tuning: dict[str, int | str]
    dataset_bytes: int | None
    dataset_seconds: float | None
    confirmation: Confirmation | None


def benchmark(trial: Trial, method: Method) -> Benchmark:
    spec, expected = trial.spec(), None
    if method.stored_tuning:
        spec, expected = tuned.apply(trial.device, spec, trial.choices, notify_parent)
    with load_tested(trial, spec) as searcher:
        test = SpeedTest(trial, searcher, method.batch_time)
        speed = test.speed(method.seconds)
        confirmation = test.confirm(method.hits) if method.hits else None
    if expected and speed.rate < _FAR_BELOW * expected:
        tuned_rate = format_rate(expected, trial.algorithm.format.unit)
        notify_parent(f"the rate is far below the {tuned_rate} that `hashrig tune` measured")
    if method.stored_tuning and expected is None:
        lowest = lowest_good_rate(searcher.device, trial.algorithm, trial.choices, trial.version_rolling)
        if lowest and speed.rate < lowest:
            notify_parent(f"the rate is far below what this card allows; run `hashrig tune -a {trial.name}`")
    epoch = spec.request.epoch
    return Benchmark(
        speed,
        dict(searcher.plan.tuning),
        epoch.dataset_bytes if epoch else None,
        searcher.dataset_seconds,
        confirmation,
    )
