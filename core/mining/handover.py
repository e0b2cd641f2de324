"""The supervisor's side of a change of pool: the worker loads the next kernel while the old one mines."""

import time
from collections.abc import Callable

import structlog

from hashrig.mining.assignment import Order
from hashrig.mining.messages import Loadout, Prepare, Prepared, Report
from hashrig.mining.statistics import Meter


def _needs(order: Order) -> tuple[Loadout, int]:
    return order.loadout, order.job.epoch


class Handover:
    def __init__(self, send: Callable[[object], None], meter: Meter, device: str, was: Order | None) -> None:
        self.running = was
        """The order that the device last began, which may have been under an earlier worker."""
        self._send, self._meter = send, meter
        self._log = structlog.get_logger().bind(device=device)
        self._asked: Order | None = None
        self._number = 0
        self._ready = False
        self._last_report = 0.0
        self._old_rate = 0.0
        self._paid_until: float | None = None
        """While a change is timed: the moment by which the old rate would have done the hashes since."""

    @property
    def preparing(self) -> bool:
        return self._asked is not None

    def may_change(self, old: Order | None, new: Order | None) -> bool:
        """Whether the worker should be given `new` now. If not, it is getting ready for it."""
        if old is None or new is None or _needs(old) == _needs(new):
            if self._asked:
                self._ask(None)
            if new is None:
                self._paid_until = None
            return True
        if not self._asked or _needs(self._asked) != _needs(new):
            self._ask(new)
        elif self._ready:
            self._asked = None
            return True
        self._asked = new
        return False

    def skip(self, new: Order) -> None:
        """The old pool is gone, so there is nothing to mine meanwhile."""
        if self._asked and _needs(self._asked) != _needs(new):
            self._ask(None)
        self._asked = self._paid_until = None

    def _ask(self, order: Order | None) -> None:
        self._number += 1
        self._asked, self._ready = order, False
        self._old_rate = self._meter.rate(time.monotonic())
        self._paid_until = self._last_report if order and self._old_rate else None
        self._send(Prepare(self._number, (order.loadout, order.job.work(0)) if order else None))

    def prepared(self, message: Prepared) -> Order | None:
        """Returns the order that was asked for, if the device turns out to be too small for it."""
        if message.number != self._number:
            return None
        if message.unfit:
            refused, self._asked, self._paid_until = self._asked, None, None
            return refused
        self._ready = True
        return None

    def reported(self, report: Report) -> None:
        self._last_report = time.monotonic()
        if self._paid_until is not None:
            self._paid_until += report.hashes / self._old_rate

    def started(self, new: Order) -> None:
        """The time lost covers the gap, and how much the loading slowed the old kernel."""
        old, self.running = self.running, new
        if old is None or old.job.origin == new.job.origin:
            return
        cost = {}
        if self._paid_until is not None and not self._asked:
            lost, self._paid_until = max(0.0, time.monotonic() - self._paid_until), None
            self._meter.switch_costs[new.algorithm] = cost["seconds_lost"] = round(lost, 3)
        self._log.info("switched", pool=new.pool_name, algorithm=new.algorithm, was=old.algorithm, **cost)
