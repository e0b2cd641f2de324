"""Loads a trial's kernel, proves it right and measures it."""

from dataclasses import dataclass

from hashrig.devices import tuned
from hashrig.devices.lab import Voice
from hashrig.devices.measuring import Confirmation, Meter, Speed
from hashrig.devices.trial import Trial, proven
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


def benchmark(voice: Voice, trial: Trial, method: Method) -> Benchmark:
    """Runs in a `Lab`."""
    recipe, expected = trial.recipe(), None
    if method.stored_tuning:
        recipe, expected = tuned.apply(trial.device, recipe, trial.choices, voice.notice)
    with proven(voice, trial, recipe) as loaded:
        meter = Meter(voice, trial, loaded.searcher, method.batch_time)
        speed = meter.speed(method.seconds)
        confirmation = meter.confirm(method.hits) if method.hits else None
    if expected and speed.rate < _FAR_BELOW * expected:
        voice.notice(f"the rate is far below the {format_rate(expected)} that `hashrig tune` measured")
    epoch = recipe.request.epoch
    return Benchmark(
        speed,
        dict(loaded.searcher.plan.tuning),
        epoch.dataset_bytes if epoch else None,
        loaded.dataset_seconds,
        confirmation,
    )
