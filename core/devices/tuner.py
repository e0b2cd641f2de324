"""Searches an algorithm's options, one at a time from the defaults, for the fastest kernel that is right."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from hashrig.algorithm.plan import PATH, Option, PlanError, Tuning
from hashrig.devices.benchmark import Method, benchmark
from hashrig.devices.lab import Lab, TrialFailed
from hashrig.devices.trial import Trial
from hashrig.text import format_rate

_MARGIN = 1.005
"""A variant must be this much faster to count as faster."""
_REMATCHES = 2
_CONFIRMING_HITS = 1000
_FACTORS = (0.25, 0.5, 0.75, 1.5, 2, 4)


@dataclass(frozen=True)
class Variant:
    tuning: Tuning
    """What it sets, apart from the defaults."""
    rate: float | None = None
    error: str | None = None


@dataclass
class Tuner:
    lab: Lab
    trial: Trial
    method: Method
    progress: Callable[[str], None]
    variants: list[Variant] = field(default_factory=list)
    """Every measurement so far. The first is of the defaults."""
    _plans: list[object] = field(default_factory=list)

    def search(self) -> tuple[Variant, Variant]:
        """The defaults and the winner. Raises PlanError with no plan, and TrialFailed if nothing works."""
        self._plans.append(self._essence({}))
        default = best = self._measure({}, "defaults")
        options = [
            o for o in (PATH, *self.trial.algorithm.options) if o.name not in self.trial.choices.tuning
        ]
        for number, option in enumerate(options, 1):
            start = best.tuning
            for value in candidates(option, self.trial.tuned(start).recipe().plan().tuning.get(option.name)):
                if self._is_new(tuning := {**start, option.name: value}):
                    variant = self._measure(tuning, f"option {number} of {len(options)}")
                    best = variant if _beats(variant, best) else best
        if best.rate is None:
            raise TrialFailed(f"no variant works; with the defaults, {default.error}")
        return (default, best) if best is default or default.rate is None else self._rematch(default, best)

    def _rematch(self, default: Variant, best: Variant) -> tuple[Variant, Variant]:
        """The fastest of many is partly the luckiest, so it has to beat the defaults again, every time."""
        pairs = [
            (self._measure({}, "rematch"), self._measure(best.tuning, "rematch")) for _ in range(_REMATCHES)
        ]
        default, best = (_mean(side) for side in zip(*pairs, strict=True))
        if best.rate and (default.rate is None or all(_beats(new, old) for old, new in pairs)):
            return default, best
        if default.rate is None:
            raise TrialFailed(f"the kernel failed when it was measured again: {default.error}")
        return default, default

    def _essence(self, tuning: Tuning) -> object:
        """All of the plan that bears on what the device does."""
        trial = self.trial.tuned(tuning)
        plan = trial.recipe().plan()
        job = plan.prepare([bytes(trial.algorithm.format.header_bytes)] * plan.headers)
        return plan.search, plan.buffers, plan.setup, plan.max_batch, plan.batch_step, plan.headers, job

    def _is_new(self, tuning: Tuning) -> bool:
        try:
            essence = self._essence(tuning)
        except PlanError:
            return False
        if essence in self._plans:
            return False
        self._plans.append(essence)
        return True

    def _measure(self, tuning: Tuning, stage: str) -> Variant:
        try:
            result = self.lab.call(
                benchmark, self.trial.tuned(tuning), replace(self.method, hits=_CONFIRMING_HITS)
            )
            fault = result.confirmation.fault if result.confirmation else None
            variant = Variant(tuning, None if fault else result.speed.rate, fault)
        except TrialFailed as failure:
            variant = Variant(tuning, error=str(failure))
        self.variants.append(variant)
        outcome = format_rate(variant.rate) if variant.rate else f"thrown out: {variant.error}"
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
    """One failure spoils them all."""
    failed = [run for run in runs if run.rate is None]
    return failed[0] if failed else replace(runs[0], rate=statistics.fmean(run.rate or 0 for run in runs))
