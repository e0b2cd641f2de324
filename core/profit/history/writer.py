"""Writes the history from a thread, so that a slow, full or damaged disk never holds up mining.

Rigs boot from USB sticks, which wear out. Each transaction rewrites several pages however little it adds, so
rows are gathered for two minutes. `hashrig profit explain` asks for newer ones by making a file.
"""

import contextlib
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

import structlog

from hashrig.config.sections.profit import DAY
from hashrig.errors import HashrigError
from hashrig.profit.history.database import History, Row, evaluation_row, open_history, price_rows
from hashrig.profit.history.earnings import CardDay, Earned, earnings_row
from hashrig.profit.policy.decision import Evaluation
from hashrig.profit.prices.feed import Quote
from hashrig.profit.prices.filter import CONFIRMING_POLLS
from hashrig.tasks import in_thread
from hashrig.text import printable

WRITE_INTERVAL = 120.0
_REPEAT_INTERVAL = 30.0
_PRUNE_INTERVAL = 3600.0
_ROUTINE_INTERVAL = 1500.0
"""A decision that has not changed is stored again after so many seconds."""
_CANDIDATES_A_DAY, _CANDIDATES_AT_ONCE = 15_000, 1_500
"""How many candidates may be stored with decisions. Each takes about 350 bytes, in each of two tables."""
_REQUEST_INTERVAL, _REQUEST_TIMEOUT = 0.25, 5.0
_RETRY_INTERVAL = 10.0
_MOST_WAITING = 100_000


class Buffer:
    """Decides which rows are worth storing, and holds them. One thread may add while another writes."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.latest: dict[str, Evaluation] = {}
        self._clock = clock
        self._rows: deque[Row] = deque(maxlen=_MOST_WAITING)
        self._unwritten: list[Row] = []
        self._without_candidates: dict[str, Evaluation] = {}
        self._decision_stored_at: dict[str, float] = {}
        self._polls: dict[str, tuple[list[Quote], int, float]] = {}
        """Each feed's last stored quotes, how often they were stored in a row, and when last."""
        self._quota_full_at = -math.inf
        self._earned: dict[CardDay, Earned] = {}
        self._earned_lock = threading.Lock()

    def add_earned(self, key: CardDay, earned: Earned) -> None:
        with self._earned_lock:
            self._earned[key] = self._earned.get(key, Earned()) + earned

    def add_share(
        self, device: str, pool: str, algorithm: str, outcome: str, reason: str, hashes: float
    ) -> None:
        self._rows.append(("shares", (time.time(), device, pool, algorithm, outcome, reason, hashes)))

    def add_poll(self, feed: str, quotes: list[Quote], max_age: float) -> None:
        """A fast feed that repeats itself is stored only as often as a replay needs it."""
        last, repeats, stored_at = self._polls.get(feed, ([], 0, 0.0))
        repeats, now = repeats + 1 if quotes == last else 1, self._clock()
        if repeats <= CONFIRMING_POLLS or now - stored_at >= min(_REPEAT_INTERVAL, max_age / 2):
            self._polls[feed] = quotes, repeats, now
            self._rows.extend(price_rows((time.time(), feed, quotes)))

    def add_evaluation(self, evaluation: Evaluation, changed: bool) -> None:
        """Beyond the quota, only a card's last decision before each write is stored, without candidates."""
        device, now = evaluation.device, self._clock()
        self.latest[device] = evaluation
        if not changed and now - self._decision_stored_at.get(device, -math.inf) < _ROUTINE_INTERVAL:
            return
        self._decision_stored_at[device], seconds_each = now, DAY / _CANDIDATES_A_DAY
        if self._quota_full_at - now > _CANDIDATES_AT_ONCE * seconds_each:
            self._without_candidates[device] = replace(evaluation, candidates=[])
            return
        self._quota_full_at = max(self._quota_full_at, now) + len(evaluation.candidates) * seconds_each
        self._rows.extend(evaluation_row(table, evaluation) for table in ("decisions", "latest"))

    def write(self, history: History, with_latest: bool = False) -> None:
        """Rows that could not be written are kept for the next call."""
        rows, bare = self._unwritten, self._without_candidates
        rows += [self._rows.popleft() for _ in range(len(self._rows))]
        rows += [evaluation_row("decisions", bare.pop(device)) for device in list(bare)]
        with self._earned_lock:
            earned, self._earned = self._earned, {}
        rows += [earnings_row(*item) for item in earned.items()]
        del rows[:-_MOST_WAITING]
        latest = list(self.latest.values()) if with_latest else []
        history.add([*rows, *(evaluation_row("latest", evaluation) for evaluation in latest)])
        rows.clear()


class HistoryWriter:
    def __init__(self, find_path: Callable[[], Path], days: float) -> None:
        """`find_path` is called in the thread, since it may wait for the disk."""
        self.buffer, self._days = Buffer(), days
        self._closed = threading.Event()
        self._thread = in_thread(lambda: self._run(find_path()))

    def close(self) -> Future[None]:
        """The future is done when all has been written."""
        self._closed.set()
        return self._thread

    def _run(self, path: Path) -> None:
        problem = ""
        while True:
            try:
                with open_history(path, create=True) as history:
                    self._write_until_closed(history, _request_file(path))
                return
            except HashrigError as error:
                if problem != (problem := str(error)):
                    structlog.get_logger().warning(
                        "history is not being kept; mining goes on", reason=problem
                    )
            if self._closed.wait(_RETRY_INTERVAL):
                return

    def _write_until_closed(self, history: History, request: Path) -> None:
        written_at, pruned_at = time.monotonic(), -math.inf
        while not self._closed.wait(_REQUEST_INTERVAL):
            requested, now = request.exists(), time.monotonic()
            if requested or now - written_at >= WRITE_INTERVAL:
                self.buffer.write(history, with_latest=requested)
                written_at = now
            if requested:
                request.unlink(missing_ok=True)
            if now - pruned_at >= min(_PRUNE_INTERVAL, self._days * DAY / 10):
                history.prune(self._days * DAY)
                pruned_at = now
        self.buffer.write(history, with_latest=True)


def request_write(path: Path) -> bool:
    """Have the rig that keeps this history write all that it knows. Return whether a rig did."""
    if not path.with_name(f"{path.name}-wal").exists():  # SQLite has this file while the history is open.
        return False
    request, deadline = _request_file(path), time.monotonic() + _REQUEST_TIMEOUT
    try:
        request.touch()
    except OSError as error:
        advice = "run this as the user that mines"
        raise HashrigError(
            f"cannot ask the rig through {printable(request)}: {error.strerror}; {advice}"
        ) from None
    while request.exists() and time.monotonic() < deadline:
        time.sleep(_REQUEST_INTERVAL / 5)
    with contextlib.suppress(FileNotFoundError):
        request.unlink()
        return False
    return True


def _request_file(path: Path) -> Path:
    return path.with_name(f"{path.name}-request")
