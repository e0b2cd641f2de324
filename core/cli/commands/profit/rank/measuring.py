"""Measures the rates that a ranking lacks, once for each model of card, and stores them."""

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from hashrig.algorithm.registry import unit_of
from hashrig.cli.commands.profit.rates import configured_trial
from hashrig.cli.control.client import find_miners
from hashrig.cli.output import say
from hashrig.config import Config
from hashrig.devices.trials.benchmark import Method, benchmark
from hashrig.devices.trials.trial import Trial
from hashrig.errors import HashrigError, describe_error
from hashrig.process.calls import TrialProcess
from hashrig.profit.history.rates import Rate, Rates
from hashrig.profit.ranking import CardModel, Entry
from hashrig.text import format_rate, printable

_ONLY_SMALL = "a CPU is measured only with small settings, which no pool pays for; --small does that"
_BUSY = "it was not measured, since hashrig is mining on this card; run `hashrig pause` first"


def measure(
    config: Config, screened: Sequence[tuple[CardModel, Sequence[Entry]]], seconds: float, remeasure: bool
) -> list[dict[str, str]]:
    """For each model, why each algorithm that failed has no rate."""
    # SIGTERM unwinds like Ctrl-C, so that children are stopped.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    busy, planned = _mining_cards(), []
    faults: list[dict[str, str]] = [{} for _ in screened]
    for (model, entries), own in zip(screened, faults, strict=True):
        card = next((card for card in model.cards if card.device.id not in busy), None)
        for name, entry in _best_paid(entries).items():
            trial = configured_trial(config, (card or model.cards[0]).device, model.cards[0].settings, name)
            if trial.small_unasked:
                own[name] = _ONLY_SMALL
            elif model.rate(name) and not remeasure:
                _share(model, name)
            elif card is None:
                own[name] = _BUSY
            else:
                planned.append((model, trial, entry, own))
    with _progress(len(planned)) as announce:
        for model, trial, entry, own in planned:
            announce(f"{trial.name} on {trial.device.name}")
            try:
                _store(model, trial.name, _benchmark(trial, entry, model.cards[0], seconds))
            except Exception as error:
                own[trial.name] = f"its benchmark failed: {describe_error(error)}"
                say(f"warning: {trial.name}: {own[trial.name]}")
    return faults


def _mining_cards() -> set[str]:
    """A rate that is measured beside a miner is too low, and would be kept."""
    with contextlib.suppress(HashrigError):
        cards = (card for status in find_miners(None).values() for card in status["devices"])
        return {card["id"] for card in cards if card["state"] in ("starting", "loading", "mining")}
    return set()


def _best_paid(entries: Sequence[Entry]) -> dict[str, Entry]:
    """For each algorithm, the coin whose dataset it is measured with."""
    usable = sorted(
        (entry for entry in entries if not entry.left_out), key=lambda entry: entry.coin.price or 0
    )
    return dict(sorted({entry.coin.algorithm: entry for entry in usable}.items()))


def _benchmark(trial: Trial, entry: Entry, card: Rates, seconds: float) -> Rate:
    """Each has a process of its own, so that a crash or a leak does not reach the next."""
    trial = replace(trial, epoch=entry.dataset.epoch) if entry.dataset else trial.at_usual_epoch()
    with TrialProcess(lambda text: say(f"  note: {text}")) as process:
        speed = process.call(
            benchmark, trial, Method(seconds, card.settings.batch_time, stored_tuning=True)
        ).speed
    watts = f", {speed.watts:.0f} W" if speed.watts else ""
    say(f"  {trial.name}: {format_rate(speed.rate, unit_of(trial.name))}{watts}")
    return Rate(rate=speed.rate, watts=speed.watts)


def _store(model: CardModel, algorithm: str, rate: Rate) -> None:
    for card in model.cards:
        card.store_at_stock(algorithm, rate)


def _share(model: CardModel, algorithm: str) -> None:
    """A card with no rate gets that of its twin, so that profit switching need not measure it."""
    if rate := next(filter(None, (card.at_stock().get(algorithm) for card in model.cards)), None):
        _store(CardModel([card for card in model.cards if not card.get(algorithm)]), algorithm, rate)


@contextlib.contextmanager
def _progress(total: int) -> Iterator[Callable[[str], None]]:
    """A bar on a terminal, and elsewhere a numbered line for each step."""
    console = Console(stderr=True)
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    shown, steps = console.is_terminal and total > 0, iter(range(total))
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=2)
    task = bar.add_task("", total=total)

    def announce(text: str) -> None:
        bar.update(task, completed=(done := next(steps)), description=printable(text))
        if not shown:
            say(f"[{done + 1}/{total}] {text}")

    with bar if shown else contextlib.nullcontext():
        yield announce
