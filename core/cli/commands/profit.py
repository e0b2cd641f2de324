"""`hashrig profit`: why each card mines what it does, and what other settings would have earned."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hashrig.cli.commands.run import DEFAULT_CONFIG
from hashrig.cli.output import JsonFlag
from hashrig.errors import HashrigError
from hashrig.text import printable

if TYPE_CHECKING:
    from hashrig.config import Config
    from hashrig.config.profit import Policy, ProfitConfig

ConfigFile = Annotated[
    Path | None, typer.Argument(help=f"The rig's YAML. The default is ./{DEFAULT_CONFIG}.")
]


def explain(config: ConfigFile = None, as_json: JsonFlag = False) -> None:
    """Show each card's candidates, and the decision. Missing rates are benchmarked first."""
    from hashrig.cli import profit_explain

    profit_explain.explain(*_load(config), as_json)


def replay(
    config: ConfigFile = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Try this setting, such as margin=3."),
    ] = None,
    days: Annotated[float, typer.Option(min=0, help="Only the last part of the history. 0 is all.")] = 0,
    simulate: Annotated[
        int | None, typer.Option(min=0, metavar="SEED", help="Use simulated prices instead of the history.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run policy settings over the history, beside never switching and perfect hindsight."""
    from hashrig.cli.profit_replay import report
    from hashrig.config.profit import DAY, Policy
    from hashrig.mining.messages import installed_plugins
    from hashrig.profit import simulation
    from hashrig.profit.history import history_path, open_history
    from hashrig.profit.market import Market
    from hashrig.profit.tapes import tapes

    if simulate is not None:
        policy = _policy(_load(config)[1] if config else Policy(), assignments or [])
        report({f"seed {simulate}": simulation.simulate(simulate)}, policy, "days of income", True, as_json)
        return
    rig, profit = _load(config)
    policy, path = _policy(profit, assignments or []), history_path(rig)
    with open_history(path) as history:
        polls = history.polls(time.time() - days * DAY if days else 0)
        found = dict(tapes(Market(rig, profit, installed_plugins()), polls, history.latest()))
    if not found:
        raise HashrigError(
            f"{printable(path)} has too few prices and rates for these pools; run the rig longer"
        )
    report(found, policy, profit.currency, False, as_json)


def _load(file: Path | None) -> "tuple[Config, ProfitConfig]":
    from hashrig.config import load_config
    from hashrig.mining.messages import installed_plugins

    config = load_config(file := file or DEFAULT_CONFIG, installed_plugins())
    if config.profit is None:
        raise HashrigError(
            f"{printable(file)} has no profit section; add one, such as `profit: {{feeds: [whattomine]}}`"
        )
    return config, config.profit


def _policy(base: "Policy", assignments: list[str]) -> "Policy":
    from pydantic import ValidationError

    from hashrig.config import problems
    from hashrig.config.profit import Policy

    values = {key: getattr(base, key) for key in Policy.model_fields}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise HashrigError(f"--set takes KEY=VALUE, not '{printable(assignment)}'")
        values[key.strip().lower().replace("-", "_")] = value
    try:
        return Policy.model_validate(values)
    except ValidationError as error:
        faults = (f"--set {printable(path[0])}: {text}" for path, text in problems.explain(error, Policy))
        raise HashrigError("\n".join(faults)) from None


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Explain and replay the choice of pools by profit.", no_args_is_help=True)
    group.command()(explain)
    group.command()(replay)
    app.add_typer(group, name="profit")
