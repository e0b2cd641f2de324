"""`hashrig tune`: find and store each algorithm's fastest options on each device."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hashrig.cli import trial_flags as flags
from hashrig.cli.mining_flags import positive_seconds
from hashrig.cli.output import JsonFlag, print_json, print_table
from hashrig.text import format_rate, printable

if TYPE_CHECKING:
    from hashrig.devices.tuner import Tuner


def tune(
    algorithms: flags.AlgorithmsFlag = None,
    devices: flags.DevicesFlag = None,
    seconds: Annotated[float, typer.Option(callback=positive_seconds, help="For each variant.")] = 1.5,
    batch_time: flags.BatchTimeFlag = flags.USUAL_BATCH_TIME,
    assignments: flags.SetFlag = None,
    kernel: flags.KernelFlag = None,
    epoch: flags.EpochFlag = None,
    timeout: Annotated[
        int, typer.Option(min=3, max=3600, help="Seconds of silence after which a variant counts as hung.")
    ] = 300,
    as_json: JsonFlag = False,
) -> None:
    """Try each algorithm's options, and store the fastest for `run` and `bench` to use."""
    from hashrig.cli import trials
    from hashrig.cli.rig import say
    from hashrig.devices import tuned
    from hashrig.devices.benchmark import Method
    from hashrig.devices.tuner import Tuner, spell

    planned = trials.choose_trials(trials.choose_algorithms(algorithms), devices, assignments, kernel)
    results: list[dict[str, Any]] = []
    rows, done = [], set()
    for trial in trials.with_version_rolling(planned):
        result: dict[str, Any] = trials.describe(trial)
        result |= dict.fromkeys(("default_rate", "rate", "tuning", "file", "error"))
        try:
            trial = trials.at_epoch(trial, epoch)
            if (file := tuned.path_for(trial.device, trial.recipe())) in done:
                say(f"{trial.label} on {trials.device_label(trial.device)}: this model has just been tuned")
                continue
            with trials.announced_lab(trial, timeout) as lab:
                _search(Tuner(lab, trial, Method(seconds, batch_time), lambda text: say(f"  {text}")), result)
            done.add(file)
        except Exception as error:
            result["error"] = trials.reason(error)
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
    from hashrig.devices import tuned

    try:
        default, best = tuner.search()
    finally:
        result["variants"] = [asdict(variant) for variant in tuner.variants]
    trial = tuner.trial
    tuning = {**trial.choices.tuning, **best.tuning}
    result |= {"default_rate": default.rate, "rate": best.rate, "tuning": tuning}
    result["file"] = str(tuned.save(trial.device, trial.recipe(), tuning, result["rate"]))


def _rates(result: dict[str, Any]) -> list[str | None]:
    default, best = result["default_rate"], result["rate"]
    gain = f"{best / default - 1:+.1%}" if default and best else None
    return [default and format_rate(default), best and format_rate(best), gain]


def register(app: typer.Typer) -> None:
    app.command()(tune)
