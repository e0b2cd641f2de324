"""NeoScrypt, as Feathercoin and its kin use it."""

from hashrig.algorithm import Algorithm, Cost, WorkFormat, hookimpl, lazy
from hashrig_plugins.common import known_answers
from hashrig_plugins.neoscrypt import planner

HASHRIG_API = 1


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="neoscrypt",
            summary="NeoScrypt (Feathercoin)",
            planner=planner.plan,
            checker=lazy(f"{__name__}.checker:check"),
            known_answers=known_answers(__name__),
            format=WorkFormat(multiplier=65536, getwork_swapped=False),
            shortened=("#define ROWS 128", "#define ROWS 2"),
            options=planner.OPTIONS,
            cost=Cost(logic_ops=1_425_000, random_read_bytes=65_536, attainable=True),
            aliases=("feathercoin", "phoenixcoin", "trezarcoin"),
            tickers=("FTC", "PXC"),
            confused_with=("scrypt",),
        )
    ]
