"""Qubitcoin's proof of work: a simulated quantum circuit between two SHA-256 hashes."""

from hashrig.algorithm import Algorithm, Cost, WorkFormat, hookimpl
from hashrig_plugins.common import known_answers
from hashrig_plugins.qhash import checker, planner
from hashrig_plugins.qhash.rules import HASHED_PART

HASHRIG_API = 1


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="qhash",
            summary="A quantum circuit between two SHA-256s (Qubitcoin)",
            planner=planner.plan,
            checker=checker.check,
            known_answers=known_answers(__name__),
            format=WorkFormat(results_per_hash=HASHED_PART),
            options=planner.OPTIONS,
            cost=Cost(logic_ops=2550, attainable=True),
            aliases=("qubitcoin",),
            tickers=("QTC",),
        )
    ]
