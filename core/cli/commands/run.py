"""`hashrig run`: mine."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hashrig.cli import flags
from hashrig.cli.mining.systemd import notifier
from hashrig.cli.pasted_flags import TakesPastedFlags, pasted_line
from hashrig.errors import HashrigError

if TYPE_CHECKING:
    from hashrig.config import Config
    from hashrig.config.importers.miner_flags import CommandLine


COMMAND_CLASS = TakesPastedFlags


def run(
    context: typer.Context,
    config: flags.ConfigArgument = None,
    _algorithm: flags.PoolAlgorithmFlag = None,
    _pool: flags.PoolFlag = None,
    _user: flags.UserFlag = None,
    _worker: flags.WorkerFlag = None,
    _password: flags.PasswordFlag = None,
    _log_file: flags.LogFileFlag = None,
    seconds: Annotated[
        float | None, typer.Option(callback=flags.positive_seconds, help="Stop after this long.")
    ] = None,
    log_format: flags.LogFormatFlag = flags.LogFormat.auto,
    log_level: flags.LogLevelFlag = flags.LogLevel.info,
) -> None:
    """Mine, as a config file or another miner's flags say. Before flags, `run` may be left out."""
    notifier()  # Before any child process could inherit systemd's socket.

    import asyncio

    import structlog

    from hashrig.algorithm.registry import installed_plugins
    from hashrig.cli.mining.session import mine, open_display
    from hashrig.config import config_from_values
    from hashrig.config.importers.command_line import import_flags

    line = pasted_line(context)
    if path := _config_file(config, line):
        read = partial(_read_config, path, line)
        rig, passed_over, notes = read(), line.passed_over, []
    else:
        imported, read = import_flags(line, installed_plugins()), None
        rig, passed_over, notes = (
            config_from_values(imported.values, installed_plugins()),
            imported.left_out,
            imported.notes,
        )
    if rig.profit and rig.profit.dry_run:
        from hashrig.cli.commands.profit.rates import measure_missing_rates

        measure_missing_rates(rig, rig.profit)
    with open_display(log_format, log_level) as display:
        display.log_file.config = rig.log
        for flag in dict.fromkeys(passed_over):
            structlog.get_logger().warning(
                "flag passed over", flag=flag.partition(": ")[0], reason=flag.partition(": ")[2]
            )
        for note in notes:
            structlog.get_logger().info(note)
        asyncio.run(mine(rig, display, lambda now: seconds is not None and now.uptime >= seconds, read))


def _read_config(path: Path, line: "CommandLine") -> "Config":
    """`--log-file` replaces the file that the config names."""
    from hashrig.algorithm.registry import installed_plugins
    from hashrig.config import load_config
    from hashrig.config.sections.log import LogConfig

    config = load_config(path, installed_plugins())
    for flag in line.flags:
        file = Path(flag.value).absolute()
        log = (
            config.log.model_copy(update={"file": file})
            if config.log
            else LogConfig.model_construct(file=file)
        )
        config = config.model_copy(update={"log": log})
    return config


def _config_file(given: Path | None, line: "CommandLine") -> Path | None:
    """The file to read, or None if the flags describe the rig."""
    if others := [flag.name for flag in line.flags if flag.key != "log"]:
        if given:
            raise HashrigError(
                f"give either a config file or flags such as {others[0]}, and quote a value that holds spaces"
            )
        return None
    if given is None and not flags.DEFAULT_CONFIG.exists():
        raise HashrigError(
            f"there is no {flags.DEFAULT_CONFIG} here. Write one with `hashrig config init`, name another "
            "with `hashrig run FILE`,\nuse `hashrig run --algorithm NAME --pool URL --user WALLET`, "
            "or try `hashrig demo`, which needs no pool"
        )
    return given or flags.DEFAULT_CONFIG
