"""`hashrig pool test` and `hashrig pool serve`."""

import asyncio
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from hashrig.cli.output import JsonFlag, print_json, print_table
from hashrig.errors import HashrigError
from hashrig.testing.pool.command import serve
from hashrig.text import printable

if TYPE_CHECKING:
    from hashrig.algorithm.registry import Registry
    from hashrig.config import Config
    from hashrig.pools.checkup import Report

_LONGEST_DEFAULT_WAIT = 20.0


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Test a pool, or serve a local one.", no_args_is_help=True)
    group.command("test")(check_pools)
    group.command("serve")(serve)
    app.add_typer(group, name="pool")


def check_pools(
    config: Annotated[str | None, typer.Argument(help="Test every pool in this file.")] = None,
    algorithm: Annotated[str | None, typer.Option("--algorithm", "-a", help="What the pool mines.")] = None,
    pool: Annotated[str | None, typer.Option("--pool", "-o", help="The pool's URL.")] = None,
    user: Annotated[str | None, typer.Option("--user", "-u", help="The wallet or account.")] = None,
    password: Annotated[str | None, typer.Option("--password", "-p", help="Its password.")] = None,
    timeout: Annotated[
        float | None, typer.Option(min=0.01, max=86400, help="Seconds to wait. By default at most 20.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check DNS, TLS, dialect, login, first job and latency, without mining. Exits 1 if any fails."""
    from hashrig.algorithm.registry import Registry

    registry = Registry()
    rig = _load(config, {"url": pool, "algorithm": algorithm, "user": user, "password": password}, registry)
    reports = list(zip(rig.pools, asyncio.run(_check(rig, registry, timeout)), strict=True))
    if as_json:
        print_json(
            [
                {"pool": entry.name, "url": str(entry.address), "passed": report.passed, **asdict(report)}
                for entry, report in reports
            ]
        )
    else:
        for entry, report in reports:
            print(printable(f"{entry.address} ({entry.algorithm})"))
            rows = [(name, step.result, step.detail) for name, step in report.steps.items()]
            print_table(
                ("step", "result", "detail"), [*rows, *(("note", "", text) for text in report.notices)]
            )
            print()
    if not all(report.passed for _, report in reports):
        raise typer.Exit(1)


def _load(file: str | None, flags: dict[str, str | None], registry: "Registry") -> "Config":
    from hashrig.config import config_from_values, load_config

    if file and "://" in file and flags["url"] is None:
        file, flags = None, {**flags, "url": file}
    if file is None and flags["url"] and flags["algorithm"]:
        return config_from_values({"version": 1, "pools": [flags]}, registry)
    if file is None or any(value is not None for value in flags.values()):
        raise HashrigError("give either a config file, or --algorithm, --pool and --user")
    return load_config(file, registry)


async def _check(rig: "Config", registry: "Registry", timeout: float | None) -> "list[Report]":
    from hashrig.pools import Context, Dialect
    from hashrig.pools.checkup import Checkup

    dialects = registry.collect("hashrig_dialects", Dialect)
    checkups = [
        Checkup(
            Context(
                pool.model_copy(update={"timeout": timeout or min(pool.timeout, _LONGEST_DEFAULT_WAIT)}),
                registry.algorithm(pool.algorithm, rig.algorithms.get(pool.algorithm)),
            ),
            dialects,
        )
        for pool in rig.pools
    ]
    return await asyncio.gather(*(checkup.run() for checkup in checkups))
