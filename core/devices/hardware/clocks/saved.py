"""Keeps on the disk what a card's settings were before they were changed, for the start after a kill."""

import contextlib
from pathlib import Path
from typing import Any, Literal

import filelock
from pydantic import BaseModel, ValidationError

from hashrig import storage
from hashrig.devices.hardware.clocks.control import Refusal


class _File(BaseModel):
    version: Literal[1] = 1
    boot: str
    """A reboot resets every card, so a file from an earlier boot is void."""
    before: dict[str, Any]


class SavedSettings:
    """Only the process that holds a card's lock changes the card. The lock ends with the process."""

    def __init__(self, pci: str) -> None:
        self._path = storage.state_dir("clocks") / f"{pci.replace(':', '-')}.json"
        self._lock = filelock.FileLock(self._path.with_suffix(".lock"), thread_local=False)

    def exist(self) -> bool:
        return self._path.exists()

    def lock(self) -> dict[str, Any]:
        """Returns what a killed process left. Raises Refusal."""
        try:
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise Refusal("another hashrig has set this card", "temporary") from None
        except OSError as error:
            raise self._unwritable(error) from None
        with contextlib.suppress(OSError, ValidationError):
            if (file := _File.model_validate_json(self._path.read_bytes())).boot == _boot():
                return file.before
        with contextlib.suppress(Refusal):
            self.write({})
        return {}

    def unlock(self) -> None:
        self._lock.release()

    def write(self, before: dict[str, Any]) -> None:
        try:
            if before:
                storage.write_atomically(
                    self._path, _File(boot=_boot(), before=before).model_dump_json().encode()
                )
            else:
                self._path.unlink(missing_ok=True)
        except OSError as error:
            raise self._unwritable(error) from None

    def _unwritable(self, error: OSError) -> Refusal:
        return Refusal(f"the old value cannot be kept in {self._path.parent}: {error.strerror}", "temporary")


def _boot() -> str:
    with contextlib.suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return ""
