"""scrypt with N = 1024, r = 1 and p = 1, as Litecoin and its kin use it."""

from hashrig.algorithm import Algorithm, Cost, WorkFormat, hookimpl
from hashrig_plugins.common import known_answers
from hashrig_plugins.scrypt import checker, planner

HASHRIG_API = 1
_SGMINER_KERNELS = ("ckolivas", "alexkarnew", "alexkarnold", "arebyp", "bufius", "psw", "zuikkis")


@hookimpl
def hashrig_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="scrypt",
            summary="scrypt with N = 1024 (Litecoin, Dogecoin)",
            planner=planner.plan,
            checker=checker.check,
            known_answers=known_answers(__name__),
            format=WorkFormat(multiplier=65536),
            options=planner.OPTIONS,
            # 4,096 Salsa20/8 cores of 272 each, 1,024 rows of 32 words mixed in, and 17 SHA-256 blocks.
            cost=Cost(logic_ops=1_164_000, random_read_bytes=131_072, attainable=True),
            aliases=("scrypt:1024", *_SGMINER_KERNELS),
            tickers=("LTC", "DOGE", "DGB"),
            confused_with=("neoscrypt",),
            shortened=("#define STEPS 1024", "#define STEPS 16"),
        )
    ]
