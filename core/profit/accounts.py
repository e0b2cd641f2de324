"""Adds up, while the rig runs, what each card should earn and what its accepted shares are worth."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from hashrig.config.sections.profit import DAY
from hashrig.mining.shares.ledger import ShareRecord
from hashrig.mining.snapshot import DeviceStatus, PoolStatus
from hashrig.profit.history.earnings import CardDay, Earned, local_day
from hashrig.profit.policy.decision import Candidate

_LONGEST_STEP = 60.0
"""A longer time between two looks at a card is a suspended machine, which earned nothing."""
_DAYS_IN_MEMORY = 31


class Accounts:
    def __init__(self, store: Callable[[CardDay, Earned], None]) -> None:
        """`store` is given every addition."""
        self.days: dict[CardDay, Earned] = {}
        self.this_run: defaultdict[str, Earned] = defaultdict(Earned)
        """The whole rig's sums, by currency."""
        self.counted_until = 0.0
        """The moment that those sums reach, on the clock that `watch` is given."""
        self._store = store
        self._looked_at: dict[str, float] = {}
        self._candidates: dict[str, tuple[str, dict[str, Candidate]]] = {}
        """For each card, the currency and its candidates by the pool's label."""

    def restore(self, days: Mapping[CardDay, Earned]) -> None:
        self.days = dict(days)
        self._forget_old_days()

    def forget_prices(self) -> None:
        self._candidates, self._looked_at = {}, {}

    def watch(
        self,
        card: DeviceStatus,
        candidates: Sequence[Candidate],
        pools: Sequence[PoolStatus],
        currency: str,
        now: float,
    ) -> None:
        """The estimate is the one that the decision rests on, so a card that stalls falls short of it."""
        self._candidates[card.id] = currency, {pools[each.pool].name: each for each in candidates}
        seconds, self._looked_at[card.id] = now - self._looked_at.get(card.id, -math.inf), now
        self.counted_until = now
        mined = next((each for each in candidates if each.pool == card.options.pool), None)
        if card.state != "mining" or mined is None or seconds > _LONGEST_STEP:
            return
        if mined.revenue is None:
            self._add(card.id, currency, Earned(unpriced_seconds=seconds))
        else:
            part = seconds / DAY
            self._add(
                card.id, currency, Earned(seconds, mined.revenue * part, power_cost=mined.power_cost * part)
            )

    def accept(self, share: ShareRecord) -> None:
        currency, candidates = self._candidates.get(share.device, ("", {}))
        if (pool := candidates.get(share.pool)) and pool.price and pool.rate:
            worth = share.hashes * pool.price * (1 - pool.fee) / DAY
            self._add(share.device, currency, Earned(accepted=worth, variance=worth * worth, shares=1))

    def _add(self, device: str, currency: str, earned: Earned) -> None:
        known = self.days.get(key := CardDay(local_day(), device, currency))
        self.days[key] = known + earned if known else earned
        self.this_run[currency] += earned
        self._store(key, earned)
        if known is None:
            self._forget_old_days()

    def _forget_old_days(self) -> None:
        kept = sorted({key.day for key in self.days})[-_DAYS_IN_MEMORY:]
        self.days = {key: earned for key, earned in self.days.items() if key.day in kept}
