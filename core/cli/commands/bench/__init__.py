"""`hashrig bench`: how fast each algorithm runs on each device."""

from dataclasses import replace
from typing import Annotated

import typer

from hashrig.cli import flags
from hashrig.cli.output import say
from hashrig.errors import describe_error

_DEFAULT_HITS = 40_000


def bench(
    algorithms: flags.AlgorithmsFlag = None,
    devices: flags.DevicesFlag = None,
    seconds: Annotated[float, typer.Option(callback=flags.positive_seconds, help="For each rate.")] = 5,
    batch_time: flags.BatchTimeFlag = flags.DEFAULT_BATCH_TIME,
    assignments: flags.SetFlag = None,
    kernel: flags.KernelFlag = None,
    version_rolling: Annotated[
        bool, typer.Option("--version-rolling", help="As on a pool that grants it, where the algorithm can.")
    ] = False,
    epoch: flags.EpochFlag = None,
    untuned: Annotated[bool, typer.Option("--untuned", help="Ignore what `hashrig tune` stored.")] = False,
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Check the rate against the hits found at an easy target.")
    ] = False,
    hits: Annotated[
        int | None,
        typer.Option(min=100, max=10**8, help=f"Confirm with this many hits, not {_DEFAULT_HITS:,}."),
    ] = None,
    ceilings: Annotated[
        bool, typer.Option("--ceilings", help="Measure the card's limits, and each kernel's share of them.")
    ] = False,
    as_json: flags.JsonFlag = False,
) -> None:
    """Measure rate, spread, watts and hashes for each joule. It needs no pool."""
    from hashrig.cli import trials
    from hashrig.cli.commands.bench.report import BenchReport
    from hashrig.devices.trials.benchmark import Method, benchmark
    from hashrig.devices.trials.ceilings import measure_ceilings
    from hashrig.process.calls import ChildFailed, TrialProcess

    planned = trials.choose_trials(trials.choose_algorithms(algorithms), devices, assignments, kernel)
    method = Method(seconds, batch_time, hits or (_DEFAULT_HITS if confirm else 0), not untuned)
    report = BenchReport()
    for device in dict.fromkeys(trial.device for trial in planned if ceilings):
        say(f"ceilings of {trials.device_label(device)}")
        try:
            with TrialProcess(say) as process:
                report.add_ceilings(device, process.call(measure_ceilings, device, seconds))
        except ChildFailed as failure:
            report.add_ceilings(device, str(failure))
    for trial in planned:
        try:
            trial = replace(trial, version_rolling=version_rolling and trial.algorithm.format.version_rolling)
            trial = trials.at_epoch(trial, epoch)
            with trials.announced_process(trial) as process:
                report.add(trial, process.call(benchmark, trial, method))
        except Exception as error:
            report.add(trial, describe_error(error))
    report.show(as_json)
    raise typer.Exit(1 if report.failures else 0)
