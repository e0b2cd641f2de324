"""What `hashrig profit explain` finds out and prints."""

import asyncio
import contextlib
import time
from dataclasses import asdict

from hashrig.cli.output import print_json, print_table
from hashrig.cli.profit_rates import measure_missing_rates
from hashrig.config import Config
from hashrig.config.profit import ProfitConfig
from hashrig.errors import HashrigError
from hashrig.mining.messages import installed_plugins
from hashrig.profit.appraisal import Verdict, appraise
from hashrig.profit.decision import Candidate, Position, decide
from hashrig.profit.feed import FeedError
from hashrig.profit.history import history_path, open_history
from hashrig.profit.market import Market
from hashrig.profit.pilot import LATEST_INTERVAL, recalled_market
from hashrig.profit.polling import Poller, pollers
from hashrig.text import format_rate, printable

_RUNNING_WITHIN = 5 * LATEST_INTERVAL
_COLUMNS = ["Pool", "Algorithm", "Rate", "Gross", "Fee", "Accepted", "Revenue", "Watts", "Power cost", "Net"]
_COLUMNS += ["Switch cost", "Price age", "Note"]


def explain(config: Config, profit: ProfitConfig, as_json: bool) -> None:
    running = _of_running_rig(config)
    verdicts = running or _of_a_start(config, profit)
    if as_json:
        print_json({"running": bool(running), "devices": [_document(verdict) for verdict in verdicts]})
        return
    if running:
        print(f"The rig's own decisions, {time.time() - min(v.time for v in running):.0f} s ago:")
    else:
        print("The rig is not running. If it started now:")
    for verdict in verdicts:
        print(f"\n{printable(verdict.device)}, in {printable(verdict.money)}")
        print_table(_COLUMNS, map(_row, verdict.candidates))
        print(f"{'Dry run: ' * verdict.dry_run}{printable(verdict.decision.sentence, 1000)}")


def _of_running_rig(config: Config) -> list[Verdict]:
    with contextlib.suppress(HashrigError), open_history(history_path(config)) as history:
        return [verdict for verdict in history.latest() if abs(time.time() - verdict.time) < _RUNNING_WITHIN]
    return []


def _of_a_start(config: Config, profit: ProfitConfig) -> list[Verdict]:
    cards, market = measure_missing_rates(config, profit), recalled_market(config, profit)
    asyncio.run(_poll_all(market))
    verdicts, now = [], time.time()
    for device, card in cards.items():
        candidates = appraise(market, card.rates, card.obstacles, {}, now)
        decision = decide(candidates, Position(), now, profit)
        verdicts.append(Verdict(now, device, decision, candidates, profit.dry_run, market.money(now)))
    return verdicts


async def _poll_all(market: Market) -> None:
    async def poll(poller: Poller) -> None:
        try:
            market.observe(poller.name, await poller.poll(), time.time())
        except FeedError as error:
            market.problems[poller.name] = str(error)

    await asyncio.gather(*map(poll, pollers(market.profit, installed_plugins())))


def _document(verdict: Verdict) -> dict[str, object]:
    candidates = [asdict(c) | {"revenue": c.revenue, "net": c.net} for c in verdict.candidates]
    return asdict(verdict) | {"candidates": candidates}


def _row(c: Candidate) -> list[object]:
    def shown(value: float | None, form: str = "{:.4g}") -> str | None:
        return None if value is None else form.format(value)

    return [
        c.name,
        c.algorithm,
        format_rate(c.rate) if c.rate else None,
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
