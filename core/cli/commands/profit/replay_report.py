"""The table and the chart of `hashrig profit replay`."""

from collections.abc import Mapping

import numpy as np

from hashrig.cli.output import print_json, print_table
from hashrig.config.sections.profit import Policy
from hashrig.profit.policy.replay import HINDSIGHT, NEVER, POLICY, PriceSeries, Result, captured, compare
from hashrig.text import printable

_WIDTH, _HEIGHT = 64, 12
_MARKS = {NEVER: "-", HINDSIGHT: "+", POLICY: "*"}


def report(
    by_card: Mapping[str, PriceSeries], policy: Policy, unit: str, simulated: bool, as_json: bool
) -> None:
    compared = {
        name: (compare(series, policy), sum(series.lengths) / 3600) for name, series in by_card.items()
    }
    if as_json:
        devices = [
            {"device": name, "hours": hours, "strategies": _strategies(results)}
            for name, (results, hours) in compared.items()
        ]
        print_json({"simulated": simulated, "unit": unit, "devices": devices})
        return
    for name, (results, hours) in compared.items():
        print(f"{printable(name)}: {hours:.4g} hours of {'SIMULATED' if simulated else 'recorded'} prices")
        print_table(
            ["Strategy", f"Earned ({printable(unit)})", "Switches", "Part of hindsight's gain"],
            (
                [key, f"{result.total:.5g}", result.switches, _percent(captured(results, key))]
                for key, result in results.items()
            ),
        )
        print("", *_chart(results, by_card[name], hours), "", sep="\n")


def _strategies(results: dict[str, Result]) -> dict[str, object]:
    return {
        name: {"earned": result.total, "switches": result.switches, "captured": captured(results, name)}
        for name, result in results.items()
    }


def _percent(fraction: float | None) -> str | None:
    return None if fraction is None else f"{fraction:.1%}"


def _chart(results: dict[str, Result], series: PriceSeries, hours: float) -> list[str]:
    elapsed = np.cumsum(series.lengths)
    moments = np.linspace(0, elapsed[-1], _WIDTH)
    curves = {
        mark: np.interp(moments, elapsed, results[name].earned - results[NEVER].earned)
        for name, mark in _MARKS.items()
    }
    low, high = min(c.min() for c in curves.values()), max(c.max() for c in curves.values())
    grid = [[" "] * _WIDTH for _ in range(_HEIGHT)]
    for mark, curve in curves.items():
        for column, value in enumerate(curve):
            grid[round((high - value) / (high - low or 1) * (_HEIGHT - 1))][column] = mark
    labels = [f"{high:.3g}", *[""] * (_HEIGHT - 2), f"{low:.3g}"]
    return [
        "Earned beyond never switching",
        *(f"{label:>10} |{''.join(row)}".rstrip() for label, row in zip(labels, grid, strict=True)),
        f"{'0':>13}{f'{hours:.4g} hours':>{_WIDTH - 1}}",
        " " * 12 + "   ".join(f"{mark} {name}" for name, mark in reversed(_MARKS.items())),
    ]
