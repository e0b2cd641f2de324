"""Reloads the config file while the miner runs."""

import asyncio
import contextlib
from collections.abc import Callable

import structlog

from hashrig import storage
from hashrig.cli.mining.systemd import notifier
from hashrig.config import Config
from hashrig.errors import HashrigError
from hashrig.tasks import Background, in_thread_within

log = structlog.get_logger()

_READ_SECONDS = 10.0
_NO_FILE = "there is no config file to reload"


class Reloader:
    """Reads in a thread, so that a file on a dead network share holds up neither shares nor the exit."""

    def __init__(
        self,
        read: Callable[[], Config] | None,
        apply: Callable[[Config], None],
        report: Callable[[str | None], None],
    ) -> None:
        """`apply` may raise HashrigError. `report` is given the error of each reload, or None."""
        self._read, self._apply, self._report = read, apply, report
        self._in_turn, self._background = asyncio.Lock(), Background()

    def start(self) -> None:
        """Reload in the background. A reload that is already waiting its turn serves for this one too."""

        async def reload() -> None:
            with contextlib.suppress(HashrigError):
                await self.reload()

        if len(self._background) < 2:
            self._background.start(reload())

    async def reload(self) -> None:
        """Logs a failure, and then raises HashrigError."""
        if self._read is None:
            log.warning(_NO_FILE)
            raise HashrigError(_NO_FILE)
        async with self._in_turn:
            try:
                with notifier().reloading():
                    self._apply(await _read_in_time(self._read))
            except HashrigError as error:
                log.error(
                    "the config was not reloaded; the running one stays", problems=str(error).split("\n")
                )
                self._report(str(error))
                raise
        self._report(None)

    async def close(self) -> None:
        await self._background.close()


async def _read_in_time(read: Callable[[], Config]) -> Config:
    def read_and_probe() -> Config:
        storage.probe_folders()
        return read()

    try:
        return await in_thread_within(read_and_probe, _READ_SECONDS)
    except TimeoutError as error:
        raise HashrigError(str(error)) from None
