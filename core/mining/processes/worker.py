"""The process that drives one device. It sleeps on its pipe, and wakes for a message or a finished batch."""

import time
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from hashrig.algorithm.plan import DoesNotFit, PlanError
from hashrig.algorithm.work import Work
from hashrig.devices.info import BuildError, SelfTestError
from hashrig.devices.pacing import Pacer
from hashrig.devices.searcher import Searcher
from hashrig.errors import HashrigError
from hashrig.mining.link import Link, leave
from hashrig.mining.messages import (
    Answer,
    Failed,
    FailureKind,
    Hungry,
    Loaded,
    Mine,
    More,
    Open,
    Prepare,
    Report,
    Rest,
    installed_plugins,
)
from hashrig.mining.processes.loader import Loader, in_background
from hashrig.mining.processes.mill import Mill, Task
from hashrig.mining.space import Cursor, Space, Span

SET_UP_TIMEOUTS = 40
"""How many worker timeouts one step of loading, such as a compilation, may take."""
_REPORT_INTERVAL = 1.0
_REPORT_SLACK = 0.05
"""A report waits this long for a wake-up that is due anyway."""
_POLL_WHILE_LOADING = 0.01
_KINDS: dict[type[Exception], FailureKind] = {
    DoesNotFit: "unfit",
    PlanError: "unusable",
    BuildError: "unusable",
    SelfTestError: "wrong",
}


class Worker:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._loader: Loader | None = None
        self._order: Mine | None = None
        self._work = Work(b"")
        self._task: Task | None = None
        self._rest: Rest | None = None
        self._hungry_below = 0
        self._loaded_for: Mine | None = None
        """The order behind the mill, or behind the load that is under way."""
        self._mill: Mill | None = None
        self._loading: Future[Searcher] | None = None
        self._periods: dict[int, Future[None]] = {}
        self._ready = False
        """Whether the mill can mine the current order."""
        self._next_report = 0.0

    def run(self) -> None:
        try:
            while True:
                message = self._link.receive(self._turn())
                while message is not None:
                    self._obey(message)
                    message = self._link.receive(0)
        except Exception as error:
            kinds: list[FailureKind] = [kind for cause, kind in _KINDS.items() if isinstance(error, cause)]
            reason = str(error) if isinstance(error, HashrigError) else f"{type(error).__name__}: {error}"
            order = self._loaded_for if self._loading else self._order
            self._link.send(Failed(order.number if order else 0, kinds[0] if kinds else "broken", reason))

    def _obey(self, message: object) -> None:
        match message:
            case Open(device):
                self._loader = Loader(device, self._link.send)
            case Mine(number, job, span):
                space, last = Space.of(job), self._task
                same = last and last.cursor.space == space
                self._task = Task(number, job, last.cursor if last and same else Cursor(space))
                self._order, self._work, self._rest, self._ready = message, job.work(0), None, False
                self._next_report = min(self._next_report, time.monotonic() + message.timeout / 4)
                self._add(span)
            case Prepare() if self._loader:
                self._loader.prepare(message)
            case More(span):
                self._add(span)
            case Rest():
                self._rest = message
            case Answer() if self._loader:
                self._loader.answers.put(message)

    def _add(self, span: Span) -> None:
        if self._task and span.count:
            self._task.cursor.add(span)
            self._hungry_below = span.count // 2 + 1

    def _turn(self) -> float:
        """Do what is due, and return how long to sleep."""
        waiting = not self._ready and self._order is not None and (not self._rest or bool(self._loading))
        if waiting:
            self._ready = self._prepare()
        task = self._task if self._ready and not self._rest else None
        sleep = self._mill.turn(task) if self._mill else None
        if task and task.cursor.left < self._hungry_below:
            self._hungry_below = 0
            self._link.send(Hungry(task.number))
        if sleep is None and self._rest and self._rest.exit:
            self._report()
            leave()
        if (now := time.monotonic()) >= self._next_report:
            interval = min(_REPORT_INTERVAL, self._order.timeout / 4) if self._order else _REPORT_INTERVAL
            self._next_report = now + interval
            self._report()
        if sleep is None:
            sleep = _POLL_WHILE_LOADING if waiting else _REPORT_INTERVAL
        return min(sleep, self._next_report - now + _REPORT_SLACK)

    def _prepare(self) -> bool:
        """Take the next step toward being able to mine the order, and say whether that is so now."""
        order = self._order
        assert order
        assert self._loader
        if self._loading:
            if not self._loading.done():
                return False
            self._adopt(self._loading.result())
        mill, loaded = self._mill, self._loaded_for
        if mill and loaded and loaded.loadout == order.loadout and mill.searcher.serves(self._work):
            mill.pacer.seconds = order.batch_time
            return self._period_is_built(mill.searcher)
        if not self._rest and (mill is None or mill.oldest_job is None):
            self._report()
            self._mill, self._loaded_for, self._periods = None, order, {}
            self._loading = self._loader.start(order.loadout, self._work, mill.searcher if mill else None)
        return False

    def _adopt(self, searcher: Searcher) -> None:
        assert self._loaded_for
        plan, order = searcher.plan, self._loaded_for
        pacer = Pacer.for_plan(plan, searcher.device.info, order.loadout.choices, order.batch_time)
        self._mill, self._loading = Mill(searcher, pacer, self._link.send), None
        self._link.send(
            Loaded(searcher.algorithm.name, dict(plan.tuning), plan.headers, searcher.expected_rate)
        )

    def _period_is_built(self, searcher: Searcher) -> bool:
        """Where the program changes every few blocks, this period's and the next are built in a thread."""
        blocks, period = searcher.algorithm.period_blocks, searcher.algorithm.period(self._work)
        if not blocks:
            return True
        self._periods = {
            wanted: self._periods.get(wanted)
            or in_background(partial(searcher.prebuild, replace(self._work, height=wanted * blocks)))
            for wanted in (period, period + 1)
        }
        if not self._periods[period].done():
            return False
        self._periods[period].result()
        return True

    def _report(self) -> None:
        """A worker that is getting nowhere says nothing, and so is replaced."""
        mill, order = self._mill, self._order
        if order and self._loader and self._loader.stalled_for > SET_UP_TIMEOUTS * order.timeout:
            return
        report, oldest = Report(), self._loaded_for if self._loading else order
        if mill:
            if not mill.making_progress:
                return
            report, mill.report = mill.report, report
        report.oldest_job = (mill and mill.oldest_job) or (oldest.number if oldest else 0)
        self._link.send(report)


def main() -> None:
    link = Link.to_supervisor()
    installed_plugins()
    Worker(link).run()
    leave(1)


if __name__ == "__main__":
    main()
