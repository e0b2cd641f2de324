"""Prices, decisions and shares in SQLite."""

import contextlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from urllib.parse import quote as escape

from hashrig import storage
from hashrig.config import Config
from hashrig.errors import HashrigError
from hashrig.profit.appraisal import Verdict
from hashrig.profit.decision import Candidate, Decision
from hashrig.profit.feed import Quote
from hashrig.text import printable

VERSION = 1
_APPLICATION = 0x48524947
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

Row = tuple[str, Sequence[object]]
"""A table's name, and the values of its columns."""
Poll = tuple[float, str, list[Quote]]


def history_path(config: Config) -> Path:
    own = config.profit and config.profit.history_file
    return own or storage.state_dir("history") / f"{escape(config.rig, safe='')[:200]}.sqlite"


def price_rows(poll: Poll) -> list[Row]:
    moment, feed, quotes = poll
    return [("prices", (moment, feed, q.algorithm, q.price, q.coin, q.title)) for q in quotes]


def verdict_row(table: str, verdict: Verdict) -> Row:
    made, candidates = verdict.decision, json.dumps([asdict(candidate) for candidate in verdict.candidates])
    decision = made.action, made.pool, made.why, made.sentence
    return table, (verdict.time, verdict.device, *decision, candidates, verdict.dry_run, verdict.money)


@contextlib.contextmanager
def open_history(path: Path, create: bool = False) -> Iterator["History"]:
    """Raises HashrigError, and leaves alone a file that is of another kind or version."""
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
            database.execute("PRAGMA synchronous = NORMAL")
            yield History(database)
    except (sqlite3.Error, OSError) as error:
        raise HashrigError(f"cannot use the history {printable(path)}: {printable(error)}") from error


def _create(database: sqlite3.Connection) -> None:
    database.execute("PRAGMA journal_mode = WAL")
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

    def add(self, rows: Iterable[Row], forget_before: float = 0.0) -> None:
        """All of it or none."""
        with self._database:
            for table, values in rows:
                places = ", ".join("?" * len(values))
                self._database.execute(f"INSERT OR REPLACE INTO {table} VALUES ({places})", values)
            for table in _TABLES:
                self._database.execute(f"DELETE FROM {table} WHERE time < ?", (forget_before,))

    def polls(self, since: float) -> Iterator[Poll]:
        rows = self._database.execute("SELECT * FROM prices WHERE time >= ? ORDER BY time, feed", (since,))
        for (moment, feed), group in groupby(rows, key=lambda row: row[:2]):
            yield moment, feed, [Quote(*row[2:]) for row in group]

    def latest(self) -> list[Verdict]:
        """The last verdict of each card."""
        return [
            Verdict(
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
