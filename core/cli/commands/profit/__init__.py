"""`hashrig profit`: what pays best, why each card mines what it does, and what it has earned."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hashrig.cli.flags import (
    DEFAULT_CONFIG,
    AlgorithmsFlag,
    ConfigArgument,
    DevicesFlag,
    JsonFlag,
    positive_seconds,
    split_assignment,
)
from hashrig.errors import HashrigError
from hashrig.text import printable

if TYPE_CHECKING:
    from hashrig.config import Config
    from hashrig.config.sections.profit import Policy, ProfitConfig

group = typer.Typer(help="Rank the coins, and explain, check and replay the choice of pools by profit.")


@group.command("rank")
def rank_coins(
    config: ConfigArgument = None,
    feeds: Annotated[
        list[str] | None,
        typer.Option(
            "--feed", help="whattomine, nicehash, yiimp, your price file, or KIND=URL. May be repeated."
        ),
    ] = None,
    electricity: Annotated[str | None, typer.Option(metavar="PRICE", help="The price of a kWh.")] = None,
    currency: Annotated[str | None, typer.Option(help="The unit of every amount, such as EUR.")] = None,
    btc_price: Annotated[
        str | None, typer.Option(help="For a feed in BTC: what one is worth, or coinbase or coingecko.")
    ] = None,
    watts: Annotated[
        str | None, typer.Option(help="Assumed for a card that does not report its power.")
    ] = None,
    algorithms: AlgorithmsFlag = None,
    devices: DevicesFlag = None,
    seconds: Annotated[float, typer.Option(callback=positive_seconds, help="For each rate.")] = 3,
    remeasure: Annotated[bool, typer.Option("--remeasure", help="Replace the stored rates.")] = False,
    small: Annotated[
        bool, typer.Option("--small", help="Use small datasets, to try it on a CPU. No pool pays for them.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Rank the coins by net income a day on each model of card. It needs no pool and no wallet."""
    from hashrig.cli.commands.profit import rank
    from hashrig.cli.commands.profit.rank.options import load

    flags = {"currency": currency, "btc_price": btc_price, "electricity": electricity, "watts": watts}
    rig, profit = load(config, feeds or [], flags, small)
    ranked = rank.run(rig, profit, algorithms or [], devices or [], seconds, remeasure, as_json)
    raise typer.Exit(0 if ranked else 1)


@group.command()
def earnings(
    config: ConfigArgument = None,
    days: Annotated[int, typer.Option(min=1, help="How many of the last days of mining.")] = 7,
    as_json: JsonFlag = False,
) -> None:
    """Set what each card was expected to earn each day beside what its accepted shares were worth."""
    from hashrig.cli.commands.profit.earnings_report import report

    report(_load(config)[0], days, as_json)


@group.command()
def explain(config: ConfigArgument = None, as_json: JsonFlag = False) -> None:
    """Show each card's candidates, and the decision. Missing rates are benchmarked first."""
    from hashrig.cli.commands.profit import explanation

    explanation.explain(*_load(config), as_json)


@group.command()
def replay(
    config: ConfigArgument = None,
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
    from hashrig.algorithm.registry import installed_plugins
    from hashrig.cli.commands.profit.replay_report import report
    from hashrig.config.sections.profit import DAY, Policy
    from hashrig.profit.history.database import history_path, open_history
    from hashrig.profit.history.series import recorded_series
    from hashrig.profit.policy import simulation
    from hashrig.profit.prices.market import Market

    if simulate is not None:
        policy = _policy(_load(config)[1] if config else Policy(), assignments or [])
        report({f"seed {simulate}": simulation.simulate(simulate)}, policy, "days of income", True, as_json)
        return
    rig, profit = _load(config)
    policy, path = _policy(profit, assignments or []), history_path(rig)
    with open_history(path) as history:
        polls = history.polls(time.time() - days * DAY if days else 0)
        found = dict(recorded_series(Market(rig, profit, installed_plugins()), polls, history.latest()))
    if not found:
        raise HashrigError(
            f"{printable(path)} has too few prices and rates for these pools; run the rig longer"
        )
    report(found, policy, profit.currency, False, as_json)


def _load(file: Path | None) -> "tuple[Config, ProfitConfig]":
    from hashrig.algorithm.registry import installed_plugins
    from hashrig.config import load_config

    config = load_config(file := file or DEFAULT_CONFIG, installed_plugins())
    if config.profit is None:
        raise HashrigError(
            f"{printable(file)} has no profit section; add one, such as `profit: {{feeds: [whattomine]}}`"
        )
    return config, config.profit


def _policy(base: "Policy", assignments: list[str]) -> "Policy":
    from pydantic import ValidationError

    from hashrig.config import validation_messages
    from hashrig.config.sections.profit import Policy

    values = {key: getattr(base, key) for key in Policy.model_fields}
    for assignment in assignments:
        key, value = split_assignment(assignment, "KEY=VALUE")
        values[key.replace("-", "_")] = value
    try:
        return Policy.model_validate(values)
    except ValidationError as error:
        faults = (
            f"--set {printable(path[0])}: {text}" for path, text in validation_messages.explain(error, Policy)
        )
        raise HashrigError("\n".join(faults)) from None
