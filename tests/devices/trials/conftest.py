import json
import os

import pytest

from hashrig.algorithm import Limits
from hashrig.devices.info import DeviceInfo
from tests.support import ROOT, hashrig

CARD = DeviceInfo(
    id="0000:01:00.0",
    index=0,
    name="A card",
    kind="gpu",
    platform="A platform",
    driver="1.0",
    limits=Limits(memory=8 << 30, max_buffer=2 << 30, compute_units=10),
    total_memory=8 << 30,
    shaders=640,
)


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    """Installs the toy plugin and a broken one for child processes, and gives the test its own state."""
    package = tmp_path / "site" / "dial-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: dial\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[hashrig]\ndial = tests.devices.trials.dial\nshattered = no.such.module\n"
    )
    path = [package.parent, ROOT, *filter(None, [os.environ.get("PYTHONPATH")])]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, path)))
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(tmp_path / "state"))


def as_json(*arguments, status=0):
    result = hashrig(*arguments, "--json")
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads(result.stdout)


def refusal(*arguments):
    result = hashrig(*arguments)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr
