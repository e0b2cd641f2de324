"""Examines a rig. This process loads no driver and no plugin, so it outlives whatever they do."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from hashrig.devices.discovery.survey import survey
from hashrig.devices.doctor import drivers, host
from hashrig.devices.doctor.build_check import trial_finding
from hashrig.devices.doctor.finding import Finding
from hashrig.process.calls import ChildFailed, in_child

_REBOOT = "the card's kernel driver is stuck; reboot"


def examine(timeout: float) -> Iterator[Finding]:
    """`timeout` is for each check."""

    def guarded(check: str, call: Callable[[], list[Finding]], fix: str) -> list[Finding]:
        try:
            return in_child(call, timeout)
        except ChildFailed as failure:
            return [Finding(check, "failed", str(failure), fix)]

    yield from guarded("plugins", host.plugins, "remove that plugin's package with `pip uninstall`")
    yield from guarded("folders", host.folders, "set HASHRIG_CACHE_DIR and HASHRIG_STATE_DIR to a local disk")
    yield from drivers.icd_findings(timeout)
    found = survey(timeout)
    yield from drivers.survey_findings(found)
    yield from guarded("cards", partial(drivers.unlisted_cards, found.devices), _REBOOT)
    cards = [device for device in found.devices if device.kind == "gpu"]
    for device in found.devices:
        finding = trial_finding(device, timeout)
        # Behind a GPU or another runtime, a CPU device mines only when it is asked for.
        spare = device.kind == "cpu" and (bool(cards) or device.platform != found.devices[0].platform)
        if spare and finding.status == "failed":
            finding = replace(finding, status="warning", detail=f"{finding.detail} (not used by default)")
        yield finding
    if cards:
        yield from guarded("sensors", partial(host.sensors, cards), _REBOOT)
