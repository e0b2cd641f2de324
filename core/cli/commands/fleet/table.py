"""A fleet's report as lines of text. They are laid out here, since rich's tables are slow on 1,000 rows."""

from collections.abc import Sequence

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from rich.style import Style

from hashrig.monitor.fleet.report import FleetTotals, Row, State
from hashrig.text import counted, format_heat, format_rate, printable

Line = list[Segment]

BOLD = Style(bold=True)
_STYLES: dict[State, Style] = {
    "down": Style(color="red", bold=True),
    "critical": Style(color="red", bold=True),
    "unknown": Style(color="magenta"),
    "warning": Style(color="yellow"),
    "ok": Style(color="green"),
}
_COLUMNS = ["Rig", "State", "Cards", "Rate", "Acc/rej", "Heat", "Power", "Up"]
_OPTIONAL_COLUMNS = ["Up", "Power", "Acc/rej", "Heat"]
"""Left out in this order where the terminal is too narrow."""
_GAP = 2
_INDENT = 4
_WIDEST_ALIGNED = 32
_MOST_LISTED = 4


def rig_lines(rows: Sequence[Row], width: int) -> tuple[Line, list[list[Line]]]:
    """The heading, and each rig's lines."""
    cells = [_cells(row) for row in rows]
    widths = {}
    for name in _COLUMNS:
        if lengths := [cell_len(each[name]) for each in cells if each.get(name)]:
            widths[name] = max(len(name), min(max(lengths), _WIDEST_ALIGNED))
    for name in _OPTIONAL_COLUMNS:
        if sum(widths.values()) + _GAP * (len(widths) - 1) > width:
            widths.pop(name, None)
    heading = [Segment("".join(_padded(name, size) for name, size in widths.items()).rstrip(), BOLD)]
    return heading, [_lines(row, each, widths, width) for row, each in zip(rows, cells, strict=True)]


def _cells(row: Row) -> dict[str, str]:
    cells = {"Rig": printable(row.rig, 100), "State": row.state}
    if row.status is None:
        return cells
    totals, rates = row.status.totals, _rates(row)
    return cells | {
        "Cards": f"{totals.mining}/{totals.devices}",
        "Rate": rates[0] if rates else "",
        "Acc/rej": f"{totals.shares.accepted}/{totals.shares.rejected}",
        "Heat": format_heat(vars(totals) | {"watts": None}),
        "Power": "" if totals.watts is None else f"{totals.watts:.0f}W",
        "Up": _age(row.status.uptime),
    }


def _rates(row: Row) -> list[str]:
    algorithms = row.status.totals.algorithms if row.status else []
    return [f"{format_rate(each.rate, each.unit)} {printable(each.algorithm, 20)}" for each in algorithms]


def _lines(row: Row, cells: dict[str, str], widths: dict[str, int], width: int) -> list[Line]:
    style = _STYLES[row.state]
    figures = [name for name in widths if row.status and name not in ("Rig", "State")]
    lead = _padded(cells["Rig"], widths["Rig"])
    state = _padded(row.state, widths["State"])
    rest = "".join(_padded(cells[name] or "-", widths[name]) for name in figures)
    above = []
    if cell_len(cells["Rig"]) > widths["Rig"] and cell_len(lead + state + rest) > width:
        above, lead = [[Segment(part)] for part in wrapped(cells["Rig"], width)], _padded("", widths["Rig"])
    problems = _shortened([printable(problem, 400) for problem in row.problems])
    beside = "; ".join(problems)
    if cell_len(lead + state + rest + beside) <= width:
        problems = []
    else:
        beside = ""
    first = [Segment(lead), Segment(state, style), Segment(rest), Segment(beside, style)]
    while not first[-1].text:
        first.pop()
    first[-1] = Segment(first[-1].text.rstrip(), first[-1].style)
    under_rate = " " * sum(widths.get(name, 0) + _GAP for name in ("Rig", "State", "Cards"))
    return [
        *above,
        first,
        *([Segment(under_rate + rate)] for rate in _shortened(_rates(row))[1:]),
        *(
            [Segment(" " * _INDENT + part, style)]
            for text in problems
            for part in wrapped(text, width - _INDENT)
        ),
    ]


def total_lines(totals: FleetTotals, width: int) -> list[Line]:
    states = [Segment(f"{counted(totals.rigs, 'rig')}:", BOLD)]
    for state, count in totals.states.items():
        if count:
            states += (
                Segment(" " if len(states) == 1 else ", "),
                Segment(f"{count:,} {state}", _STYLES[state]),
            )
    if not totals.devices:
        return [states]
    facts = [f"{totals.mining:,} of {counted(totals.devices, 'card')} mining"]
    facts += [] if totals.watts is None else [f"{totals.watts / 1000:,.2f} kW"]
    facts += [f"about {net:.4g} {printable(currency, 20)} a day net" for currency, net in totals.net.items()]
    facts += [f"without {counted(totals.unpriced, 'card')} with no price"] if totals.unpriced else []
    texts = [
        ", ".join(facts),
        f"Shares: {totals.accepted:,} accepted, {totals.rejected:,} rejected, {totals.dropped:,} dropped",
        *(
            f"{printable(each.algorithm, 20)}: {format_rate(each.rate, each.unit)}"
            f" ({format_rate(each.share_rate, each.unit)} by shares)"
            f" on {counted(each.devices, 'card')} in {counted(each.rigs, 'rig')}"
            for each in totals.algorithms
        ),
    ]
    return [states, *([Segment(part)] for text in texts for part in wrapped(text, width))]


def wrapped(text: str, width: int) -> list[str]:
    width, lines = max(width, 10), [""]
    for word in (piece for whole in text.split() for piece in chop_cells(whole, width)):
        if lines[-1] and cell_len(f"{lines[-1]} {word}") > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    return lines


def _padded(text: str, size: int) -> str:
    return set_cell_size(text, max(size, cell_len(text)) + _GAP)


def _shortened(texts: list[str]) -> list[str]:
    if len(texts) <= _MOST_LISTED + 1:
        return texts
    return [*texts[:_MOST_LISTED], f"and {len(texts) - _MOST_LISTED} more"]


def _age(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f}{unit}"
    return f"{seconds:.0f}s"
