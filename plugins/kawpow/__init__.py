"""KawPow, which is ProgPoW 0.9.4 with Ravencoin's parameters, and the Stratum that its forks speak too."""

from dataclasses import replace
from datetime import date

from hashrig.algorithm import Algorithm, Chain, hookimpl, lazy
from hashrig.pools import Dialect
from hashrig_plugins.common import known_answers
from hashrig_plugins.progpow.family import progpow_algorithm
from hashrig_plugins.progpow.variant import Variant

HASHRIG_API = 1

KAWPOW = Variant(
    epoch_blocks=7500, period_blocks=3, first_padding=b"rAVENCOINKAWPOW", last_padding=b"rAVENCOIN"
)
_RAVENCOIN = Chain("RVN", 4_461_663, date(2026, 7, 20), 60.45)
_CHAINS = (
    _RAVENCOIN,
    Chain("NEOX", 2_179_118, date(2026, 7, 20), 60.6),
    Chain("XNA", 1_700_333, date(2026, 7, 20), 60.5),
    replace(_RAVENCOIN, ticker="QUAI", own_height=False),
)


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    return [
        progpow_algorithm(
            KAWPOW,
            name="kawpow",
            summary="KawPow (Ravencoin and its kin)",
            known_answers=known_answers(__name__),
            aliases=("raven", "ravencoin", "kawpow/rvn"),
            tickers=("RVN", "NEOX", "XNA"),
            chains=_CHAINS,
            confused_with=("firopow", "meowpow", "evrprogpow"),
            earlier_sources=("6058f112e271c39fe876f47e44a823d2ed540ee8ceaf2348471bee6422d8c6d5",),
        )
    ]


@hookimpl
def hashrig_dialects() -> list[Dialect]:
    return [
        Dialect(
            "kawpow-stratum",
            "KawPow's Stratum",
            ("kawpow",),
            conversation=lazy(f"{__name__}.dialect:KawpowStratum"),
            detect_order=10,
            pool_side=f"{__name__}.pool_side:KawpowSession",
        )
    ]
