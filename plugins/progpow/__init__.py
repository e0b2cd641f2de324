"""The ProgPoW coins other than Ravencoin. Each is a table of parameters for the code in this package."""

from datetime import date

from hashrig.algorithm import Algorithm, Chain, WorkFormat, hookimpl, lazy
from hashrig.pools import Dialect
from hashrig_plugins.common import known_answers
from hashrig_plugins.common.epochs import Sizes
from hashrig_plugins.progpow.family import progpow_algorithm
from hashrig_plugins.progpow.variant import Variant

HASHRIG_API = 1

PROGPOWZ = Variant(
    epoch_blocks=30000,
    period_blocks=50,
    first_padding=bytes(15),
    last_padding=bytes(9),
    table_reads=12,
    calculations=20,
    first_operation=9,
    short_seed=True,
    parents=256,
    usual_epoch=133,
)
FIROPOW = Variant(
    epoch_blocks=1300,
    period_blocks=1,
    first_padding=(1, 0, 0, 0, 0, 0, 0, 0, 0x80008081, 0, 0, 0, 0, 0, 0),
    last_padding=(0, 1, 0, 0, 0, 0, 0, 0, 0x80008081),
    sizes=Sizes(first_dataset=3 << 29),
    epoch_of_height=lambda height: height // 1300 if height < 1_205_100 else 650,
    usual_epoch=650,
)
MEOWPOW = Variant(
    epoch_blocks=7500,
    period_blocks=6,
    first_padding=b"MEOWCOINMEOWPOW",
    last_padding=b"MEOWCOINM",
    registers=16,
    table_reads=6,
    calculations=9,
    sizes=Sizes(steps=lambda epoch: epoch if epoch < 110 else 4 * epoch),
    usual_epoch=298,
)
EVRPROGPOW = Variant(
    epoch_blocks=12000,
    period_blocks=3,
    first_padding=b"EVRMORE-PROGPOW",
    last_padding=b"EVRMORE-P",
    sizes=Sizes(first_dataset=3 << 30),
    usual_epoch=181,
)


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    return [
        progpow_algorithm(
            PROGPOWZ,
            name="progpowz",
            summary="ProgPowZ (Zano)",
            known_answers=known_answers(__name__, "progpowz-vectors.json"),
            format=WorkFormat("progpowz", header_bytes=32, nonce_bits=64, difficulty_1=2**256 - 1),
            aliases=("progpow-zano",),
            tickers=("ZANO",),
            chains=(Chain("ZANO", 3_779_317, date(2026, 7, 20), 60.2),),
        ),
        progpow_algorithm(
            FIROPOW,
            name="firopow",
            summary="FiroPoW (Firo)",
            known_answers=known_answers(__name__, "firopow-vectors.json"),
            tickers=("FIRO",),
            chains=(Chain("FIRO", 1_344_539, date(2026, 7, 20), 151),),
            confused_with=("kawpow",),
        ),
        progpow_algorithm(
            MEOWPOW,
            name="meowpow",
            summary="MeowPow (Meowcoin)",
            known_answers=known_answers(__name__, "meowpow-vectors.json"),
            aliases=("meowcoin",),
            tickers=("MEWC",),
            chains=(Chain("MEWC", 2_000_578, date(2026, 7, 20), 65.7),),
            confused_with=("kawpow",),
        ),
        progpow_algorithm(
            EVRPROGPOW,
            name="evrprogpow",
            summary="EvrProgPow (Evrmore)",
            known_answers=known_answers(__name__, "evrprogpow-vectors.json"),
            aliases=("evrmore",),
            tickers=("EVR",),
            chains=(Chain("EVR", 1_942_908, date(2026, 7, 20), 60.44),),
            confused_with=("kawpow",),
        ),
    ]


@hookimpl
def hashrig_dialects() -> list[Dialect]:
    conversation, pool_side = lazy(f"{__name__}.dialect:ZanoProxy"), f"{__name__}.pool_side:ZanoSession"
    return [Dialect("zano-ethproxy", "Zano's eth-proxy", ("progpowz",), conversation, pool_side=pool_side)]
