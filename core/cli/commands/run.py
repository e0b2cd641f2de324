"""`hashrig run`: mine."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from hashrig.cli.mining_flags import LogFormat, LogFormatFlag, LogLevel, LogLevelFlag, positive_seconds
from hashrig.cli.systemd import notifier
from hashrig.errors import HashrigError

DEFAULT_CONFIG = Path("hashrig.yaml")


def register(app: typer.Typer) -> None:
    app.command()(run)


def run(
    config: Annotated[
        Path | None, typer.Argument(help=f"The rig's YAML. The default is ./{DEFAULT_CONFIG}.")
    ] = None,
    algorithm: Annotated[str | None, typer.Option("--algorithm", "-a", help="In place of CONFIG.")] = None,
    pool: Annotated[str | None, typer.Option("--pool", "-o", help="The pool's URL, or host:port.")] = None,
    user: Annotated[str | None, typer.Option("--user", "-u", help="The wallet or account.")] = None,
    password: Annotated[str | None, typer.Option("--password", "-p", help="The default is x.")] = None,
    seconds: Annotated[
        float | None, typer.Option(callback=positive_seconds, help="Stop after this long.")
    ] = None,
    log_format: LogFormatFlag = LogFormat.auto,
    log_level: LogLevelFlag = LogLevel.info,
) -> None:
    """Mine, as a config file says or on the one pool that the flags name."""
    entry = {"algorithm": algorithm, "url": pool, "user": user, "password": password}
    path = _config_file(config, entry)
    notifier()  # Before any child process could inherit systemd's socket.

    import asyncio

    from hashrig.cli.mining import mine, open_display
    from hashrig.config import config_from_values, load_config
    from hashrig.mining.messages import installed_plugins

    read = partial(load_config, path, installed_plugins()) if path else None
    rig = read() if read else config_from_values({"pools": [entry]}, installed_plugins())
    if rig.profit and rig.profit.dry_run:
        from hashrig.cli.profit_rates import measure_missing_rates

        measure_missing_rates(rig, rig.profit)
    with open_display(log_format, log_level) as display:
        asyncio.run(mine(rig, display, lambda now: seconds is not None and now.uptime >= seconds, read))


def _config_file(given: Path | None, entry: dict[str, str | None]) -> Path | None:
    """The file to read, or None if the flags describe the pool."""
    if any(value is not None for value in entry.values()):
        if given:
            raise HashrigError("give either a config file or --algorithm, --pool, --user and --password")
        if missing := [
            flag for flag, key in (("--algorithm", "algorithm"), ("--pool", "url")) if not entry[key]
        ]:
            raise HashrigError(f"without a config file, give {' and '.join(missing)} too")
        return None
    if given is None and not DEFAULT_CONFIG.exists():
        raise HashrigError(
            f"there is no {DEFAULT_CONFIG} here. Write one with `hashrig config init`, name another with "
            "`hashrig run FILE`,\nuse `hashrig run --algorithm NAME --pool URL --user WALLET`, "
            "or try `hashrig demo`, which needs no pool"
        )
    return given or DEFAULT_CONFIG
