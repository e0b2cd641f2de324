"""`hashrig tune`: find and store each algorithm's fastest options on each device."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hashrig.cli import flags
from hashrig.cli.output import print_json, print_table, say
from hashrig.errors import describe_error
from hashrig.text import format_rate, printable

if TYPE_CHECKING:
    from hashrig.devices.trials.tuner import Tuner


def tune(
    algorithms: flags.AlgorithmsFlag = None,
    devices: flags.DevicesFlag = None,
    seconds: Annotated[float, typer.Option(callback=flags.positive_seconds, help="For each variant.")] = 1.5,
    batch_time: flags.BatchTimeFlag = flags.DEFAULT_BATCH_TIME,
    assignments: flags.SetFlag = None,
    kernel: flags.KernelFlag = None,
    epoch: flags.EpochFlag = None,
    timeout: Annotated[
        int, typer.Option(min=3, max=3600, help="Seconds of silence after which a variant counts as hung.")
    ] = 300,
    as_json: flags.JsonFlag = False,
) -> None:
    """Try each algorithm's options, and store the fastest for `run` and `bench` to use."""
    from hashrig.cli import trials
    from hashrig.devices.runtime import tuned
    from hashrig.devices.trials.benchmark import Method
    from hashrig.devices.trials.tuner import Tuner, spell

    planned = trials.choose_trials(trials.choose_algorithms(algorithms), devices, assignments, kernel)
    results: list[dict[str, Any]] = []
    rows, done = [], set()
    for trial in trials.with_version_rolling(planned):
        result: dict[str, Any] = trials.describe(trial)
        result |= dict.fromkeys(("default_rate", "rate", "tuning", "file", "error"))
        try:
            trial = trials.at_epoch(trial, epoch)
            if (file := tuned.path_for(trial.device, trial.spec())) in done:
                say(f"{trial.label} on {trials.device_label(trial.device)}: this model has just been tuned")
                continue
            with trials.announced_process(trial, timeout) as process:
                _search(
                    Tuner(process, trial, Method(seconds, batch_time), lambda text: say(f"  {text}")), result
                )
            done.add(file)
        except Exception as error:
            result["error"] = describe_error(error)
        results.append(result)
        tuning = "failed" if result["error"] else spell(result["tuning"]) or "the defaults"
        rows.append([trials.device_label(trial.device), trial.label, *_rates(result), tuning])
    failures = [
        f"{row[1]} on {row[0]}: {r['error']}" for row, r in zip(rows, results, strict=True) if r["error"]
    ]
    if as_json:
        print_json({"ok": not failures, "results": results})
    else:
        print_table(["Device", "Algorithm", "Default", "Tuned", "Gain", "Stored"], rows)
        for failure in failures:
            print(f"failed: {printable(failure, 1000)}")
    raise typer.Exit(1 if failures else 0)


def _search(tuner: "Tuner", result: dict[str, Any]) -> None:
    from hashrig.devices.runtime import tuned

    try:
        default, best = tuner.search()
    finally:
        result["variants"] = [asdict(variant) for variant in tuner.variants]
    trial = tuner.trial
    tuning = {**trial.choices.tuning, **best.tuning}
    result |= {"default_rate": default.rate, "rate": best.rate, "tuning": tuning}
    result["file"] = str(tuned.save(trial.device, trial.spec(), tuning, result["rate"]))


def _rates(result: dict[str, Any]) -> list[str | None]:
    default, best = result["default_rate"], result["rate"]
    gain = f"{best / default - 1:+.1%}" if default and best else None
    return [
        default and format_rate(default, result["unit"]),
        best and format_rate(best, result["unit"]),
        gain,
    ]
