"""The tables, the JSON and the lines of YAML that `profit rank` prints."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from hashrig.algorithm.registry import installed_plugins, unit_of
from hashrig.cli.commands.profit.rank.suggestion import suggested_yaml
from hashrig.cli.output import print_json, print_table
from hashrig.config import Config
from hashrig.profit.prices.market import Market
from hashrig.profit.ranking import CardModel, Entry, mean_tariff
from hashrig.text import counted, format_bytes, format_rate, printable

_COLUMNS = ["#", "Coin", "Algorithm", "Net", "Rate", "Watts", "Break-even", "Age", "Feed"]
_AGES = (("d", 86400), ("h", 3600), ("min", 60))


@dataclass(frozen=True)
class Ranking:
    model: CardModel
    entries: Sequence[Entry]

    @property
    def ranked(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.left_out]

    @property
    def left_out(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.left_out]


def show(market: Market, money: str, rankings: Sequence[Ranking], unlisted: list[str], as_json: bool) -> None:
    """`unlisted` are the algorithms that no feed lists."""
    config, profit = market.config, market.profit
    lines = suggested_yaml(config, profit, [each.ranked for each in rankings])
    if as_json:
        print_json(
            {
                "currency": profit.currency,
                "electricity": mean_tariff(profit),
                "models": [_model_document(config, each) for each in rankings],
                "unlisted": unlisted,
                "feed_problems": market.problems,
                "yaml": lines,
            }
        )
        return
    mean = ", the mean over a day" * (len(profit.electricity) > 1)
    power = f"A kWh costs {mean_tariff(profit):.4g}{mean}." if profit.electricity else "Power counts as free."
    print(f"Amounts are for one card before any pool's fee, in {printable(money)}. {power}")
    for each in rankings:
        _print_model(config, each, len(profit.sources) > 1)
    if unlisted:
        print(f"\nNo feed lists: {printable(', '.join(unlisted), 1000)}")
    if market.unknown_algorithms:
        print(f"Unknown algorithms in your file: {printable(', '.join(market.unknown_algorithms), 1000)}")
    print("Break-even is the price of a kWh at which a coin's net is zero. Age is that of its price.")
    if lines:
        print(f"\n{lines}", end="")


def _print_model(config: Config, ranking: Ranking, with_feed: bool) -> None:
    cards, device = ranking.model.cards, ranking.model.device
    numbers = ", ".join(str(card.device.index) for card in cards)
    model = f"{printable(device.name)}, {format_bytes(device.total_memory)}"
    print(f"\n{model}: {counted(len(cards), 'card')} ({numbers})")
    if ranking.ranked:
        shown = slice(None if with_feed else -1)
        print_table(
            _COLUMNS[shown], (_row(place, entry)[shown] for place, entry in enumerate(ranking.ranked, 1))
        )
    if any(entry.watts is None for entry in ranking.ranked):
        print("The card does not report its power, so that counts as free. --watts gives a figure.")
    if small := sorted({e.coin.algorithm for e in ranking.ranked if _is_small(config, e)}):
        print(f"With small settings, which no pool pays for: {printable(', '.join(small), 1000)}")
    by_reason = defaultdict(list)
    for entry in ranking.left_out:
        by_reason[entry.left_out].append(
            entry.name + f" ({entry.coin.algorithm})" * bool(entry.coin.listing.coin)
        )
    for reason, names in by_reason.items():
        print(f"Left out: {printable(', '.join(names), 1000)}: {printable(reason, 1000)}")


def _row(place: int, entry: Entry) -> list[object]:
    return [
        place,
        entry.coin.listing.coin or None,
        entry.coin.algorithm,
        f"{entry.net:.4g}",
        format_rate(entry.rate or 0, unit_of(entry.coin.algorithm)),
        entry.watts and f"{entry.watts:.0f}",
        entry.break_even and f"{entry.break_even:.3g}",
        _in_words(_age(entry) or 0),
        entry.coin.listing.feed,
    ]


def _age(entry: Entry) -> float | None:
    return entry.coin.age(time.time())


def _in_words(seconds: float) -> str:
    unit, length = next((age for age in _AGES if seconds >= 2 * age[1]), ("s", 1))
    return f"{seconds // length:.0f} {unit}"


def _is_small(config: Config, entry: Entry) -> bool:
    settings = installed_plugins().algorithm(name := entry.coin.algorithm).settings
    return bool(settings and settings.are_small(config.algorithms.get(name, {})))


def _model_document(config: Config, ranking: Ranking) -> dict[str, object]:
    def coin(entry: Entry) -> dict[str, object]:
        return {
            "coin": entry.coin.listing.coin,
            "algorithm": entry.coin.algorithm,
            "feed": entry.coin.listing.feed,
            "price": entry.coin.price,
            "price_age": _age(entry),
            "unit": unit_of(entry.coin.algorithm),
            "dataset": entry.dataset and asdict(entry.dataset),
        }

    figures = "net", "revenue", "power_cost", "rate", "watts", "break_even"
    return {
        "name": ranking.model.device.name,
        "memory": ranking.model.device.total_memory,
        "devices": [card.device.id for card in ranking.model.cards],
        "ranking": [
            coin(entry) | {key: getattr(entry, key) for key in figures} | {"small": _is_small(config, entry)}
            for entry in ranking.ranked
        ],
        "left_out": [coin(entry) | {"reason": entry.left_out} for entry in ranking.left_out],
    }
