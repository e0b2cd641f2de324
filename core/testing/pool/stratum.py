"""The base for the pool's side of Stratum V1 and its descendants."""

from collections.abc import Callable
from typing import Any, ClassVar

from hashrig.testing.pool import fields
from hashrig.testing.pool.records import Refusal
from hashrig.testing.pool.session import OpenJob, PoolSession


class StratumSession(PoolSession):
    """Answers the subscription, the login and the optional requests. A subclass adds jobs and shares."""

    opening: ClassVar[tuple[str, ...]] = ("mining.subscribe",)
    _subscribed = False

    def methods(self) -> dict[str, Callable[[Any], object]]:
        return {
            "mining.subscribe": self._subscribe,
            "mining.authorize": self.authorize,
            "mining.extranonce.subscribe": lambda _: True,
            "mining.suggest_difficulty": lambda _: True,
            "eth_submitHashrate": self.take_rate,
            "mining.ping": lambda _: "pong",
        }

    def subscription(self) -> object:
        """The result of mining.subscribe."""
        return [None, self.extranonce]

    def authorize(self, params: Any) -> bool:
        if not self._subscribed:
            raise Refusal("not-subscribed")
        return self.log_in(*fields.texts(params, 1, 2))

    def send_difficulty(self, job: OpenJob) -> None:
        """Send mining.set_difficulty, unless the job before had the same."""
        earlier = [other.target for other in self.jobs.values() if other is not job]
        if earlier[-1:] != [job.target]:
            self.notify("mining.set_difficulty", [self.difficulty(job)])

    def _subscribe(self, _: Any) -> object:
        self._subscribed = True
        return self.subscription()
