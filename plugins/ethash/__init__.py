"""Ethash, and Etchash, whose epochs are twice as long (ECIP-1099)."""

from dataclasses import replace
from datetime import date

from hashrig.algorithm import Algorithm, Chain, Cost, WorkFormat, hookimpl, lazy
from hashrig.pools import Dialect
from hashrig_plugins.common import known_answers
from hashrig_plugins.common.epochs import ethash_dataset, with_small_dataset
from hashrig_plugins.ethash import planner
from hashrig_plugins.ethash.dialects import DIALECTS

HASHRIG_API = 1


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    ethash = Algorithm(
        name="ethash",
        summary="Ethash (Ethereum before its merge, EthereumPoW and their kin)",
        planner=planner.plan,
        checker=lazy(f"{__name__}.checker:check"),
        known_answers=known_answers(__name__),
        format=WorkFormat(family="ethash", header_bytes=32, nonce_bits=64),
        options=planner.OPTIONS,
        cost=Cost(logic_ops=10_500, random_read_bytes=8192, attainable=True),
        dataset=ethash_dataset(30000),
        aliases=("daggerhashimoto", "dagger", "hashimotos", "ethhash"),
        tickers=("ETH", "ETHW"),
        chains=(Chain("ETHW", 24_687_107, date(2026, 7, 20), 13.07),),
        confused_with=("etchash",),
    )
    etchash = replace(
        ethash,
        name="etchash",
        summary="Etchash (Ethereum Classic)",
        known_answers=known_answers(__name__, "etchash-vectors.json"),
        dataset=ethash_dataset(60000, seeds_per_epoch=2),
        aliases=("ethereumclassic",),
        tickers=("ETC",),
        chains=(Chain("ETC", 24_984_988, date(2026, 7, 20), 13.52),),
        confused_with=("ethash",),
    )
    return [
        with_small_dataset(ethash, ethash_dataset(30000, small=True)),
        with_small_dataset(etchash, ethash_dataset(60000, seeds_per_epoch=2, small=True)),
    ]


@hookimpl
def hashrig_dialects() -> list[Dialect]:
    return DIALECTS
