"""`hashrig status`: what the miner on this machine is doing."""

from datetime import timedelta
from typing import Any

from hashrig.cli.control.client import RigFlag, Status, find_miners
from hashrig.cli.flags import JsonFlag
from hashrig.cli.output import print_json, print_table
from hashrig.text import format_heat, format_rate, printable

_SHARES = "Acc/rej/drop"


def status(rig: RigFlag = None, as_json: JsonFlag = False) -> None:
    """Show the cards, pools and problems of the miner on this machine. It needs no api section."""
    for index, found in enumerate(find_miners(rig, only_one=as_json).values()):
        if as_json:
            print_json(found)
        else:
            print("\n" if index else "", end="")
            _print_tables(found)


def _print_tables(rig: Status) -> None:
    uptime = timedelta(seconds=int(rig["uptime"]))
    print(printable(f"{rig['rig']}: {rig['health']['level']}, up {uptime}, pid {rig['pid']}"))
    for problem in rig["health"]["problems"]:
        print(printable(f"{problem['level']}: {problem['text']}", 1000))
    print()
    print_table(
        ["Device", "State", "Algorithm", "Pool", "Rate", _SHARES, "Errors", "Heat"],
        map(_card_row, rig["devices"]),
    )
    print()
    print_table(
        ["Pool", "Algorithm", "State", _SHARES],
        ([pool["name"], pool["algorithm"], _state(pool, "reason"), _shares(pool)] for pool in rig["pools"]),
    )


def _card_row(card: dict[str, Any]) -> list[object]:
    return [
        f"{card['index']} {card['name']}",
        _state(card, "detail"),
        card["algorithm"],
        card["pool"],
        format_rate(card["rate"], card.get("unit", "H")),
        _shares(card),
        card["hardware_errors"],
        format_heat(card["sensors"]) or None,
    ]


def _state(part: dict[str, Any], cause: str) -> str:
    return ": ".join(filter(None, (part["state"], part[cause])))


def _shares(part: dict[str, Any]) -> str:
    return "{accepted}/{rejected}/{dropped}".format_map(part["shares"])
