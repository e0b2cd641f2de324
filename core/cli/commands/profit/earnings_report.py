"""Prints what each card was expected to earn on each day, beside what its accepted shares were worth."""

from dataclasses import asdict

from hashrig.cli.output import print_json, print_table
from hashrig.config import Config
from hashrig.profit.history.database import history_path, open_history
from hashrig.profit.history.earnings import CardDay, Earned
from hashrig.profit.history.writer import request_write

_COLUMNS = [
    "Day",
    "Card",
    "Hours",
    "Expected",
    "By shares",
    "Gap",
    "Luck",
    "Shares",
    "Power cost",
    "Net",
    "Currency",
    "Hours with no price",
]


def report(config: Config, days: int, as_json: bool) -> None:
    request_write(path := history_path(config))
    with open_history(path) as history:
        stored = history.earnings()
    shown = sorted({key.day for key in stored})[-days:]
    rows = [(key, earned) for key, earned in stored.items() if key.day in shown]
    if as_json:
        print_json({"days": [key._asdict() | _document(earned) for key, earned in rows]})
    elif rows:
        print_table(_COLUMNS, (_row(key, earned) for key, earned in rows))
        print("\nNet is by shares. A gap of over three times the luck is hardly ever chance.")
    else:
        print("The history has no earnings yet. `hashrig run` records them while a card mines.")


def _document(earned: Earned) -> dict[str, object]:
    return {name: value for name, value in asdict(earned).items() if name != "variance"} | {
        "luck": earned.luck
    }


def _row(key: CardDay, earned: Earned) -> list[object]:
    expected = earned.expected
    return [
        key.day,
        key.device,
        f"{earned.seconds / 3600:.2f}",
        f"{expected:.4g}",
        f"{earned.accepted:.4g}",
        f"{earned.accepted / expected - 1:+.1%}" if expected else None,
        f"{earned.luck / expected:.1%}" if earned.luck and expected else None,
        earned.shares,
        f"{earned.power_cost:.4g}",
        f"{earned.accepted - earned.power_cost:.4g}",
        key.currency,
        f"{earned.unpriced_seconds / 3600:.2f}",
    ]
