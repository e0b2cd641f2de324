"""Tests pools without mining, for `hashrig pool test` and `hashrig config init`."""

import asyncio

from hashrig.algorithm.registry import Registry
from hashrig.cli.output import print_table
from hashrig.config import Config, PoolConfig
from hashrig.pools import Context, Dialect
from hashrig.pools.check import PoolCheck, Report
from hashrig.text import printable

_LONGEST_DEFAULT_WAIT = 20.0


def check_pools(rig: Config, registry: Registry, timeout: float | None) -> list[Report]:
    return asyncio.run(_check(rig, registry, timeout))


async def _check(rig: Config, registry: Registry, timeout: float | None) -> list[Report]:
    dialects = registry.collect("hashrig_dialects", Dialect)
    checks = [
        PoolCheck(
            Context(
                pool.model_copy(update={"timeout": timeout or min(pool.timeout, _LONGEST_DEFAULT_WAIT)}),
                registry.algorithm(pool.algorithm, rig.algorithms.get(pool.algorithm)),
            ),
            dialects,
        )
        for pool in rig.pools
    ]
    return await asyncio.gather(*(check.run() for check in checks))


def print_report(pool: PoolConfig, report: Report) -> None:
    print(printable(f"{pool.address} ({pool.algorithm})"))
    rows = [(name, step.result, step.detail) for name, step in report.steps.items()]
    print_table(("step", "result", "detail"), [*rows, *(("note", "", text) for text in report.notices)])
    print()
