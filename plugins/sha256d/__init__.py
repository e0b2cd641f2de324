"""Bitcoin's proof of work."""

from hashrig.algorithm import Algorithm, Cost, WorkFormat, hookimpl
from hashrig_plugins.common import known_answers
from hashrig_plugins.sha256d import checker, planner

HASHRIG_API = 1


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="sha256d",
            summary="Double SHA-256 (Bitcoin)",
            planner=planner.plan,
            checker=checker.check,
            known_answers=known_answers(__name__),
            format=WorkFormat(version_rolling=True),
            earlier_sources=("a109edff6749a806bd9ae93c534d0efc6d72c506f7d2433e7c898dafd56211fc",),
            options=planner.OPTIONS,
            cost=Cost(logic_ops=1850, logic_ops_rolling=1600, attainable=True),
            aliases=("sha256", "sha-256", "sha256asicboost", "sha256ab", "bitcoin"),
            tickers=("BTC", "BCH", "DGB"),
        )
    ]
