"""Benchmarks the rates that are not stored, away from any pool, for `profit explain` and a dry run."""

from dataclasses import dataclass, field

from hashrig.cli.rig import find_devices, say
from hashrig.cli.trials import announced_lab, reason
from hashrig.config import Config, select_devices
from hashrig.config.profit import ProfitConfig
from hashrig.devices.benchmark import Method, benchmark
from hashrig.devices.trial import Trial
from hashrig.profit.rates import Rate, Rates


@dataclass
class Measured:
    rates: Rates
    obstacles: dict[int, str] = field(default_factory=dict)
    """For each pool that the card is set up for: why it cannot mine there, or else nothing."""


def measure_missing_rates(config: Config, profit: ProfitConfig) -> dict[str, Measured]:
    """By device id."""
    cards = {}
    for device, settings in select_devices(config, find_devices()):
        card = cards[device.id] = Measured(Rates(config, device, settings))
        method, faults = Method(profit.benchmark_time, settings.batch_time, stored_tuning=True), {}
        for index, pool in enumerate(config.pools):
            name = pool.algorithm
            if settings.algorithm not in (None, name):
                continue
            if name not in faults:
                trial = Trial(device, name, settings.for_algorithm(name))
                faults[name] = "" if card.rates.get(name) else _measure(trial, method, card.rates)
            card.obstacles[index] = faults[name]
    return cards


def _measure(trial: Trial, method: Method, rates: Rates) -> str:
    """Returns what went wrong, if anything did."""
    try:
        with announced_lab(trial := trial.at_usual_epoch()) as lab:
            speed = lab.call(benchmark, trial, method).speed
    except Exception as error:
        say(f"warning: {reason(error)}")
        return reason(error)
    rates.set(trial.name, Rate(rate=speed.rate, watts=speed.watts))
    rates.save(trial.name)
    return ""
