"""Benchmarks the rates that are not stored, away from any pool, for `profit explain` and a dry run."""

from dataclasses import dataclass, field

from hashrig.cli.device_choice import find_devices
from hashrig.cli.output import say
from hashrig.cli.trials import announced_process
from hashrig.config import Config, DeviceSettings, select_devices
from hashrig.config.sections.profit import ProfitConfig
from hashrig.config.selection import select_present
from hashrig.devices.info import DeviceInfo
from hashrig.devices.trials.benchmark import Method, benchmark
from hashrig.devices.trials.trial import Trial
from hashrig.errors import describe_error
from hashrig.profit.history.rates import Rate, Rates


@dataclass
class Measured:
    rates: Rates
    obstacles: dict[int, str] = field(default_factory=dict)
    """For each pool that the card is set up for: why it cannot mine there, or an empty string."""


def measure_missing_rates(config: Config, profit: ProfitConfig) -> dict[str, Measured]:
    """The result is keyed by device id. A benchmark sets no clocks, so it is stored as the rate at stock."""
    cards = {}
    devices = find_devices()
    for device, settings in select_present(config, devices) or select_devices(config, devices):
        clocks = {pool.algorithm: settings.clocks_for(pool.algorithm) for pool in config.pools}
        card = cards[device.id] = Measured(Rates(config, device, settings, clocks, or_stock=True))
        method, faults = Method(profit.benchmark_time, settings.batch_time, stored_tuning=True), {}
        for index, pool in enumerate(config.pools):
            name = pool.algorithm
            if settings.algorithm not in (None, name):
                continue
            if name not in faults:
                trial = configured_trial(config, device, settings, name)
                skipped = card.rates.get(name) or trial.small_unasked
                faults[name] = "" if skipped else _measure(trial, method, card.rates)
            card.obstacles[index] = faults[name]
    return cards


def configured_trial(config: Config, device: DeviceInfo, settings: DeviceSettings, name: str) -> Trial:
    return Trial(device, name, settings.for_algorithm(name), settings=config.algorithms.get(name) or None)


def _measure(trial: Trial, method: Method, rates: Rates) -> str:
    """Returns what went wrong, if anything did."""
    try:
        with announced_process(trial := trial.at_usual_epoch()) as process:
            speed = process.call(benchmark, trial, method).speed
    except Exception as error:
        say(f"warning: {describe_error(error)}")
        return describe_error(error)
    rates.store_at_stock(trial.name, Rate(rate=speed.rate, watts=speed.watts))
    return ""
