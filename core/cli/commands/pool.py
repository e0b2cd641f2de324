"""`hashrig pool test` and `hashrig pool serve`."""

from dataclasses import asdict
from typing import Annotated

import typer

from hashrig.cli import flags
from hashrig.cli.output import print_json, say
from hashrig.cli.pasted_flags import TakesPastedFlags, pasted_line
from hashrig.errors import HashrigError
from hashrig.testing.pool.command import serve

group = typer.Typer(help="Test a pool, or serve a local one.")


@group.command("test", cls=TakesPastedFlags)
def check(
    context: typer.Context,
    config: Annotated[str | None, typer.Argument(help="Test every pool in this file.")] = None,
    _algorithm: flags.PoolAlgorithmFlag = None,
    _pool: flags.PoolFlag = None,
    _user: flags.UserFlag = None,
    _password: flags.PasswordFlag = None,
    timeout: Annotated[
        float | None, typer.Option(min=0.01, max=86400, help="Seconds to wait. By default at most 20.")
    ] = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Check DNS, TLS, dialect, login, first job and latency, without mining. Exits 1 if any fails."""
    from hashrig.algorithm.registry import installed_plugins
    from hashrig.cli.pool_checks import check_pools, print_report
    from hashrig.config import config_from_values, load_config
    from hashrig.config.importers.command_line import import_flags
    from hashrig.config.importers.miner_flags import Flag

    registry, line = installed_plugins(), pasted_line(context)
    if config and "://" in config:
        line.flags.insert(0, Flag("--pool", "url", config))
        config = None
    if config is None and not line.flags and flags.DEFAULT_CONFIG.exists():
        config = str(flags.DEFAULT_CONFIG)
    if bool(config) == bool(line.flags):
        raise HashrigError("give either a config file, or --algorithm, --pool and --user")
    rig = (
        load_config(config, registry)
        if config
        else config_from_values(import_flags(line, registry).values, registry)
    )
    for flag in line.passed_over:
        say(f"passed over: {flag}")
    reports = list(zip(rig.pools, check_pools(rig, registry, timeout), strict=True))
    if as_json:
        print_json(
            [
                {"pool": entry.name, "url": str(entry.address), "passed": report.passed, **asdict(report)}
                for entry, report in reports
            ]
        )
    else:
        for entry, report in reports:
            print_report(entry, report)
    if not all(report.passed for _, report in reports):
        raise typer.Exit(1)


group.command()(serve)
