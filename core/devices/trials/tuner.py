"""Searches an algorithm's options, one at a time from the defaults, for the fastest kernel that is right."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from hashrig.algorithm.plan import Option, PlanError, Tuning
from hashrig.devices.trials.benchmark import Method, benchmark
from hashrig.devices.trials.trial import Trial
from hashrig.process.calls import ChildFailed, TrialProcess
from hashrig.text import format_rate

_MARGIN = 1.005
"""A variant must be this much faster to count as faster."""
_REPEATS = 2
_CONFIRMING_HITS = 1000
_FACTORS = (0.25, 0.5, 0.75, 1.5, 2, 4)


@dataclass(frozen=True)
class Variant:
    tuning: Tuning
    """The options in which it differs from the defaults."""
    rate: float | None = None
    error: str | None = None


@dataclass
class Tuner:
    process: TrialProcess
    trial: Trial
    method: Method
    progress: Callable[[str], None]
    variants: list[Variant] = field(default_factory=list)
    """Every measurement so far. The first is of the defaults."""
    _plans: list[object] = field(default_factory=list)

    def search(self) -> tuple[Variant, Variant]:
        """The defaults and the winner. Raises PlanError with no plan, and ChildFailed if nothing works."""
        self._plans.append(self._device_work({}))
        default = best = self._measure({}, "defaults")
        options = [o for o in self.trial.algorithm.all_options if o.name not in self.trial.choices.tuning]
        for number, option in enumerate(options, 1):
            start = best.tuning
            for value in candidates(option, self.trial.tuned(start).spec().plan().tuning.get(option.name)):
                if self._is_new(tuning := {**start, option.name: value}):
                    variant = self._measure(tuning, f"option {number} of {len(options)}")
                    best = variant if _beats(variant, best) else best
        if best.rate is None:
            raise ChildFailed(f"no variant works; with the defaults, {default.error}")
        return (
            (default, best) if best is default or default.rate is None else self._measure_again(default, best)
        )

    def _measure_again(self, default: Variant, best: Variant) -> tuple[Variant, Variant]:
        """The fastest of many is partly the luckiest, so it has to beat the defaults again, every time."""
        pairs = [
            (self._measure({}, "rematch"), self._measure(best.tuning, "rematch")) for _ in range(_REPEATS)
        ]
        default, best = (_mean(side) for side in zip(*pairs, strict=True))
        if best.rate and (default.rate is None or all(_beats(new, old) for old, new in pairs)):
            return default, best
        if default.rate is None:
            raise ChildFailed(f"the kernel failed when it was measured again: {default.error}")
        return default, default

    def _device_work(self, tuning: Tuning) -> object:
        """The parts of the plan that bear on what the device does."""
        trial = self.trial.tuned(tuning)
        plan = trial.spec().plan()
        job = plan.prepare([bytes(trial.algorithm.format.header_bytes)] * plan.headers)
        return (
            plan.search,
            plan.per_job,
            plan.buffers,
            plan.setup,
            plan.max_batch,
            plan.batch_step,
            plan.headers,
            job,
        )

    def _is_new(self, tuning: Tuning) -> bool:
        try:
            work = self._device_work(tuning)
        except PlanError:
            return False
        if work in self._plans:
            return False
        self._plans.append(work)
        return True

    def _measure(self, tuning: Tuning, stage: str) -> Variant:
        try:
            result = self.process.call(
                benchmark, self.trial.tuned(tuning), replace(self.method, hits=_CONFIRMING_HITS)
            )
            fault = result.confirmation.fault if result.confirmation else None
            variant = Variant(tuning, None if fault else result.speed.rate, fault)
        except ChildFailed as failure:
            variant = Variant(tuning, error=str(failure))
        self.variants.append(variant)
        unit = self.trial.algorithm.format.unit
        outcome = format_rate(variant.rate, unit) if variant.rate else f"thrown out: {variant.error}"
        self.progress(f"[{stage}] {spell(tuning) or 'as it comes'}: {outcome}")
        return variant


def candidates(option: Option, default: int | str | None) -> list[int | str]:
    """The declared values, or for a bare range, fractions and multiples of the default."""
    if option.values or option.between is None or not isinstance(default, int):
        return list(option.values)
    low, high = option.between
    return list(dict.fromkeys(min(high, max(low, round(default * factor))) for factor in _FACTORS))


def spell(tuning: Tuning) -> str:
    return " ".join(f"{name}={value}" for name, value in tuning.items())


def _beats(variant: Variant, other: Variant) -> bool:
    return (variant.rate or 0) > (other.rate or 0) * _MARGIN


def _mean(runs: tuple[Variant, ...]) -> Variant:
    """The mean rate of several runs. If one of them failed, so does the result."""
    failed = [run for run in runs if run.rate is None]
    return failed[0] if failed else replace(runs[0], rate=statistics.fmean(run.rate or 0 for run in runs))
