"""Stores prices, decisions, shares and earnings in SQLite."""

import contextlib
import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import groupby
from pathlib import Path
from urllib.parse import quote as escape

from hashrig import storage
from hashrig.config import Config
from hashrig.config.sections.profit import DAY
from hashrig.errors import HashrigError
from hashrig.profit.history.earnings import CardDay, Earned
from hashrig.profit.policy.decision import Candidate, Decision, Evaluation
from hashrig.profit.prices.feed import Quote
from hashrig.text import printable

VERSION = 1
_APPLICATION = 0x48524947
_SAMPLES = 2000
_LONGEST_GAP_PART, _LONGEST_GAP_AT_LEAST = 1 / 300, 1800.0
_DECISION = (
    "time REAL, device TEXT, action TEXT, pool INTEGER, why TEXT, sentence TEXT, "
    "candidates TEXT, dry_run INTEGER, money TEXT"
)
_TABLES = {
    "prices": "time REAL, feed TEXT, algorithm TEXT, price REAL, coin TEXT, title TEXT",
    "decisions": _DECISION,
    "latest": f"{_DECISION}, UNIQUE (device)",
    "shares": "time REAL, device TEXT, pool TEXT, algorithm TEXT, outcome TEXT, reason TEXT, hashes REAL",
}
_SUMS = [field.name for field in fields(Earned)]
_LATER_TABLES = f"""
CREATE TABLE IF NOT EXISTS currency_prices ({_TABLES["prices"]}, currency TEXT);
CREATE INDEX IF NOT EXISTS currency_prices_time ON currency_prices (time);
CREATE TABLE IF NOT EXISTS earnings (
    day TEXT, device TEXT, currency TEXT, {", ".join(_SUMS)}, UNIQUE (day, device, currency));
"""
"""A file of version 1 may lack these. A release that does not know them passes them over, and so never
takes a price in another currency for one in BTC."""
_ADD_TO_SUMS = "ON CONFLICT (day, device, currency) DO UPDATE SET " + ", ".join(
    f"{name} = {name} + excluded.{name}" for name in _SUMS
)

Row = tuple[str, Sequence[object]]
"""A table's name, and the values of its columns."""
Poll = tuple[float, str, list[Quote]]


def history_path(config: Config) -> Path:
    own = config.profit and config.profit.history_file
    return own or storage.state_dir("history") / f"{escape(config.rig, safe='')[:200]}.sqlite"


def price_rows(poll: Poll) -> list[Row]:
    moment, feed, quotes = poll
    rows = (((moment, feed, q.algorithm, q.price, q.coin, q.title), q.currency) for q in quotes)
    return [("prices", row) if unit == "BTC" else ("currency_prices", (*row, unit)) for row, unit in rows]


def evaluation_row(table: str, evaluation: Evaluation) -> Row:
    made, candidates = (
        evaluation.decision,
        json.dumps([_stored(c) for c in evaluation.candidates]),
    )
    decision = made.action, made.pool, made.why, made.sentence
    return table, (
        evaluation.time,
        evaluation.device,
        *decision,
        candidates,
        evaluation.dry_run,
        evaluation.money,
    )


def _stored(candidate: Candidate) -> dict[str, object]:
    return {name: value for name, value in vars(candidate).items() if name not in ("pending", "provisional")}


@contextlib.contextmanager
def open_history(path: Path, create: bool = False) -> Iterator["History"]:
    """A file of another kind or version is left as it is. Any failure raises HashrigError."""
    try:
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            raise HashrigError(f"there is no history in {printable(path)} yet; `hashrig run` writes it")
        with contextlib.closing(sqlite3.connect(path, timeout=0.5)) as database:
            marks = [
                database.execute(query).fetchone()[0]
                for query in (
                    "PRAGMA application_id",
                    "PRAGMA user_version",
                    "SELECT count(*) FROM sqlite_master",
                )
            ]
            if create and not any(marks):
                _create(database)
            elif marks[0] != _APPLICATION:
                raise sqlite3.DatabaseError("it is not a hashrig history")
            elif marks[1] != VERSION:
                raise sqlite3.DatabaseError(f"its version is {marks[1]}, and this hashrig knows {VERSION}")
            if create:
                database.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF;"
                    + _LATER_TABLES
                )
            yield History(database)
    except (sqlite3.Error, OSError) as error:
        raise HashrigError(f"cannot use the history {printable(path)}: {printable(error)}") from error


def _create(database: sqlite3.Connection) -> None:
    tables = "".join(
        f"CREATE TABLE IF NOT EXISTS {name} ({columns});"
        f"CREATE INDEX IF NOT EXISTS {name}_time ON {name} (time);"
        for name, columns in _TABLES.items()
    )
    marks = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {VERSION};"
    database.executescript(f"BEGIN IMMEDIATE; {tables} {marks} COMMIT;")


class History:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, rows: Iterable[Row]) -> None:
        """Write the rows in one transaction."""
        with self._database:
            for table, values in rows:
                places = ", ".join("?" * len(values))
                into = f"INTO {table} VALUES ({places})"
                insert = (
                    f"INSERT {into} {_ADD_TO_SUMS}" if table == "earnings" else f"INSERT OR REPLACE {into}"
                )
                self._database.execute(insert, values)

    def prune(self, seconds: float) -> None:
        """Keep the last `seconds` of recorded time in each table. The present time plays no part."""
        with self._database:
            self._database.execute(
                "DELETE FROM earnings WHERE day NOT IN "
                "(SELECT day FROM earnings GROUP BY day ORDER BY max(rowid) DESC LIMIT ?)",
                (math.ceil(seconds / DAY) + 1,),
            )
            for table in ("prices", "currency_prices", "decisions", "shares"):
                if first_kept := self._first_row_within(table, seconds):
                    self._database.execute(f"DELETE FROM {table} WHERE rowid < ?", (first_kept,))
                    if table == "decisions":
                        self._database.execute(
                            "DELETE FROM latest WHERE device NOT IN (SELECT device FROM decisions)"
                        )

    def _first_row_within(self, table: str, seconds: float) -> int | None:
        """Add up the gaps between samples of the rows, in the reverse of the order in which they came.

        A long or negative gap counts as nothing, since then the rig was off or its clock jumped.
        """
        query = self._database.execute
        (first,), (last,) = (query(f"SELECT {end}(rowid) FROM {table}").fetchone() for end in ("min", "max"))
        if last is None:
            return None
        longest_gap, later, recorded = max(seconds * _LONGEST_GAP_PART, _LONGEST_GAP_AT_LEAST), -math.inf, 0.0
        for row in range(last, first - 1, -max((last - first) // _SAMPLES, 1)):
            (moment,) = query(
                f"SELECT time FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1", (row,)
            ).fetchone()
            recorded += gap if 0 < (gap := later - moment) <= longest_gap else 0
            if recorded > seconds:
                return row + 1
            later = moment
        return None

    def polls(self, since: float) -> Iterator[Poll]:
        query = "SELECT *, 'BTC' FROM prices WHERE time >= :since"
        if self._has("currency_prices"):
            query += " UNION ALL SELECT * FROM currency_prices WHERE time >= :since"
        rows = self._database.execute(f"{query} ORDER BY time, feed", {"since": since})
        for (moment, feed), group in groupby(rows, key=lambda row: row[:2]):
            yield moment, feed, [Quote(*row[2:]) for row in group]

    def earnings(self) -> dict[CardDay, Earned]:
        """In order of day and card."""
        rows = (
            self._database.execute("SELECT * FROM earnings ORDER BY 1, 2, 3") if self._has("earnings") else ()
        )
        return {CardDay(*row[:3]): Earned(*row[3:]) for row in rows}

    def _has(self, table: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone())

    def latest(self) -> list[Evaluation]:
        """The last evaluation of each card."""
        return [
            Evaluation(
                moment,
                device,
                Decision(*made),
                [Candidate(**c) for c in json.loads(candidates)],
                bool(dry),
                money,
            )
            for moment, device, *made, candidates, dry, money in self._database.execute(
                "SELECT * FROM latest ORDER BY device"
            )
        ]
