"""The file that `hashrig doctor --report` writes. No config is read, so it can hold no wallet or secret."""

import contextlib
import json
import platform
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from hashrig import __version__, storage
from hashrig.algorithm.record import Algorithm
from hashrig.cli import flags, trials
from hashrig.cli.device_choice import selected
from hashrig.devices.discovery.survey import survey
from hashrig.devices.doctor.finding import Finding
from hashrig.devices.info import DeviceInfo
from hashrig.devices.trials.benchmark import Method, benchmark
from hashrig.devices.trials.trial import Trial
from hashrig.errors import HashrigError, describe_error

_METHOD = Method(seconds=1, batch_time=flags.DEFAULT_BATCH_TIME, stored_tuning=True)
_LOG_LINES = 200


def write_report(
    file: Path, findings: Sequence[Finding], algorithms: Sequence[Algorithm], timeout: float
) -> None:
    devices = survey(timeout).devices
    first_of_each_model = {device.name: device for device in reversed(selected(devices) if devices else [])}
    report = {
        "version": 1,
        "hashrig": __version__,
        "system": platform.platform(),
        "python": platform.python_version(),
        "libraries": {name: metadata.version(name) for name in ("numba", "numpy", "pyopencl")},
        "devices": [asdict(device) for device in devices],
        "checks": [asdict(finding) for finding in findings],
        "algorithms": [
            _result(device, algorithm) for device in first_of_each_model.values() for algorithm in algorithms
        ],
        "build_logs": dict(_build_logs()),
    }
    try:
        storage.write_atomically(file, _anonymous(json.dumps(report, indent=2), devices).encode())
    except OSError as error:
        raise HashrigError(f"cannot write the report to {file}: {error.strerror}") from error


def _result(device: DeviceInfo, algorithm: Algorithm) -> dict[str, object]:
    """`benchmark` gives a rate only after the known answers and a comparison with the host."""
    trial = Trial(device, algorithm.name)
    try:
        trial = trial.at_usual_epoch()
        with trials.announced_process(trial) as process:
            found = process.call(benchmark, trial, _METHOD)
    except Exception as error:
        return trials.describe(trial) | {"self_test": "failed", "error": describe_error(error)}
    measured = {"rate": found.speed.rate, "watts": found.speed.watts, "tuning": found.tuning}
    return trials.describe(trial) | {"self_test": "ok", "error": None, **measured}


def _build_logs() -> Iterator[tuple[str, list[str]]]:
    for log in sorted(storage.state_dir("build-logs").glob("*.log")):
        with contextlib.suppress(OSError):
            yield log.name, log.read_text(encoding="utf-8", errors="replace").splitlines()[:_LOG_LINES]


def _anonymous(text: str, devices: Sequence[DeviceInfo]) -> str:
    """Without the home folder, which names the user, and the cards' serial identifiers."""
    if (home := Path.home()).name:
        text = text.replace(json.dumps(str(home))[1:-1], "~")
    for device in devices:
        if device.uuid:
            text = text.replace(device.uuid, f"hidden-{device.index}")
    return text
