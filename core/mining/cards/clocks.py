"""Has each card's clocks set off the event loop, and reports what the card refuses."""

import asyncio
from collections.abc import Mapping
from functools import partial

import structlog

from hashrig.devices.hardware.clocks.control import Refusal
from hashrig.devices.hardware.clocks.fan_target import STEP_SECONDS
from hashrig.devices.hardware.clocks.setter import ClockSetter, Outcome, by_reason
from hashrig.devices.info import DeviceInfo
from hashrig.tasks import in_thread, is_set_within, sleep_unless

_Profiles = Mapping[str, Mapping[str, int]]


class ClockKeeper:
    """Keeps one device at the latest settings asked for. A hung driver blocks only that device's thread."""

    def __init__(self, device: DeviceInfo) -> None:
        """It begins by putting back what a killed process left on the device."""
        self.applied: Mapping[str, int] = {}
        self._setter = ClockSetter(device.pci, device.limits.vendor)
        self._log = structlog.get_logger().bind(device=device.id)
        self._wanted: tuple[Mapping[str, int], bool] = {}, False
        self._refused: dict[tuple[str, int], Refusal] = {}
        self._ever_wanted = self._ever_applied = False
        self._warned: set[object] = set()
        self._changed, self._settled = asyncio.Event(), asyncio.Event()
        self.task = asyncio.create_task(self._keep())

    def request(self, settings: Mapping[str, int], for_dataset: bool = False) -> None:
        if (wanted := (settings, for_dataset and bool(settings))) != self._wanted:
            self._wanted, self._ever_wanted = wanted, True
            self._settled.clear()
            self._changed.set()

    async def settled(self, seconds: float) -> None:
        """Wait until the latest request is carried out, but no longer than this."""
        if self._ever_wanted:
            await is_set_within(self._settled, seconds)

    def in_force(self, profiles: _Profiles) -> _Profiles:
        """The profiles without the settings that the device is known to refuse."""
        if not self._ever_applied and any(refusal.kind == "no right" for refusal in self._refused.values()):
            return {}
        return {name: dict(profile.items() - self._refused.keys()) for name, profile in profiles.items()}

    def refusals(self, profiles: _Profiles) -> str:
        refused = {
            name: refusal
            for (name, value), refusal in self._refused.items()
            if any(profile.get(name) == value for profile in profiles.values())
        }
        return "; ".join(f"{', '.join(names)}: {reason}" for reason, names in by_reason(refused).items())

    async def _keep(self) -> None:
        while True:
            self._changed.clear()
            wanted = self._wanted
            outcome = await asyncio.wrap_future(in_thread(partial(self._setter.apply, *wanted)))
            self._report(wanted[0], outcome)
            if not self._changed.is_set():
                self._settled.set()
                await (sleep_unless(self._changed, STEP_SECONDS) if outcome.repeat else self._changed.wait())

    def _report(self, wanted: Mapping[str, int], outcome: Outcome) -> None:
        if outcome.restored:
            self._log.info("clocks restored", settings=outcome.restored)
        if outcome.applied.items() - self.applied.items():
            self._log.info("clocks set", **outcome.applied)
        self.applied = outcome.applied
        self._ever_applied |= bool(outcome.applied)
        for setting in outcome.applied.items():
            self._refused.pop(setting, None)
        self._refused |= {(name, wanted[name]): refusal for name, refusal in outcome.refused.items()}
        self._warn_once("clocks not set; the card mines on", outcome.refused)
        self._warn_once("clocks not restored", outcome.not_restored)

    def _warn_once(self, event: str, refusals: Mapping[str, Refusal]) -> None:
        """A reason that holds for the whole card is given once, whatever settings it comes to concern."""
        for reason, names in by_reason(refusals).items():
            keys = {(event, reason, refusals[name].kind == "permanent" and name) for name in names}
            if not keys <= self._warned:
                self._warned |= keys
                self._log.warning(event, settings=names, reason=reason)
