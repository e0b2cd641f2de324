"""Prints each card's candidate pools and its decision, from the running rig or as if it started now."""

import time
from dataclasses import asdict

from hashrig.algorithm.registry import unit_of
from hashrig.cli.commands.profit.rates import measure_missing_rates
from hashrig.cli.output import print_json, print_table
from hashrig.config import Config
from hashrig.config.sections.profit import ProfitConfig
from hashrig.profit.evaluation import Evaluator, market_from_history, poll_once
from hashrig.profit.history.database import history_path, open_history
from hashrig.profit.history.writer import request_write
from hashrig.profit.policy.decision import Candidate, Evaluation, Position
from hashrig.text import format_rate, printable

_RUNNING_WITHIN = 10.0
"""An older evaluation is of a card that the rig no longer uses."""
_COLUMNS = ["Pool", "Algorithm", "Rate", "Gross", "Fee", "Accepted", "Revenue", "Watts", "Power cost", "Net"]
_COLUMNS += ["Switch cost", "Price age", "Note"]


def explain(config: Config, profit: ProfitConfig, as_json: bool) -> None:
    running = _from_running_rig(config)
    evaluations = running or _as_if_starting(config, profit)
    if as_json:
        print_json(
            {"running": bool(running), "devices": [_document(evaluation) for evaluation in evaluations]}
        )
        return
    if running:
        print(f"The rig's own decisions, {time.time() - min(v.time for v in running):.0f} s ago:")
    else:
        print("The rig is not running. If it started now:")
    for evaluation in evaluations:
        print(f"\n{printable(evaluation.device)}, in {printable(evaluation.money)}")
        print_table(_COLUMNS, map(_row, evaluation.candidates))
        print(f"{'Dry run: ' * evaluation.dry_run}{printable(evaluation.decision.sentence, 1000)}")


def _from_running_rig(config: Config) -> list[Evaluation]:
    if not request_write(path := history_path(config)):
        return []
    with open_history(path) as history:
        return [each for each in history.latest() if abs(time.time() - each.time) < _RUNNING_WITHIN]


def _as_if_starting(config: Config, profit: ProfitConfig) -> list[Evaluation]:
    cards, market = measure_missing_rates(config, profit), market_from_history(config, profit)
    poll_once(market)
    evaluate = Evaluator(market).evaluate
    return [evaluate(device, card.rates, card.obstacles, Position()) for device, card in cards.items()]


def _document(evaluation: Evaluation) -> dict[str, object]:
    candidates = [asdict(c) | {"revenue": c.revenue, "net": c.net} for c in evaluation.candidates]
    return asdict(evaluation) | {"candidates": candidates}


def _row(c: Candidate) -> list[object]:
    def shown(value: float | None, form: str = "{:.4g}") -> str | None:
        return None if value is None else form.format(value)

    return [
        c.name,
        c.algorithm,
        format_rate(c.rate, unit_of(c.algorithm)) if c.rate else None,
        shown(c.rate and c.price and c.rate * c.price),
        shown(c.fee, "{:.1%}"),
        shown(c.accepted, "{:.1%}"),
        shown(c.revenue),
        shown(c.watts, "{:.0f}") or "unknown",
        shown(c.power_cost),
        shown(c.net),
        shown(c.rate and c.switch_cost, "{:.2f} s"),
        shown(c.age, "{:.0f} s"),
        c.obstacle or c.source,
    ]
