import json
import os
import subprocess
import sys
import tempfile
import threading
import urllib.request
from pathlib import Path

import pytest

from tests.devices.hardware.amd import AmdCard
from tests.devices.hardware.nvidia import NvidiaCard
from tests.mining.rig import Rig
from tests.support import program


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the stand-in drivers are built for Linux")
    folder = tmp_path_factory.mktemp("drivers")
    for source, name in (("nvml.c", "libnvidia-ml.so.1"), ("sysfs.c", "sysfs.so")):
        command = [program("cc"), "-shared", "-fPIC", Path(__file__).with_name(source), "-o", folder / name]
        subprocess.run(command, check=True)
    return folder


class Hardware:
    """Stand-in drivers. A process that has `env` reaches no real card's settings."""

    def __init__(self, folder, libraries, socket):
        self.folder, self._socket = folder, socket
        self.nvidia, self.amd = NvidiaCard.create(folder), None
        self.env = {
            "LD_LIBRARY_PATH": str(libraries),
            "LD_PRELOAD": str(libraries / "sysfs.so"),
            "NVML_CARD": str(self.nvidia.file),
            "NVML_CALLS": str(self.nvidia.log),
            "HASHRIG_SYSFS": str(folder / "sys"),
            "SYSFS_DRIVER": str(socket),
            "HASHRIG_STATE_DIR": str(folder / "state"),
            "HASHRIG_CACHE_DIR": os.environ["HASHRIG_CACHE_DIR"] + "-farm",
            "CARDS": str(folder / "cards"),
        }

    def add_amd(self, generation):
        self.amd = AmdCard(self.folder / "sys", self._socket, generation)
        threading.Thread(target=self.amd.serve_forever, args=(0.02,), daemon=True).start()
        return self.amd

    def plug_in(self, *vendors):
        (self.folder / "cards").write_text(" ".join(vendors))

    def rig(self, config, *vendors, devices=None):
        """A running miner on these cards. Any further `devices` are CPUs."""
        self.plug_in(*vendors)
        env = self.env | {"POCL_DEVICES": " ".join(["pthread"] * (devices or len(vendors)))}
        return Rig(
            self.folder, config, env=env, launcher=[sys.executable, "-m", "tests.devices.hardware.as_cards"]
        )


@pytest.fixture
def hardware(tmp_path, libraries):
    with tempfile.TemporaryDirectory() as short_name:
        hardware = Hardware(tmp_path, libraries, Path(short_name) / "driver")
        yield hardware
        if hardware.amd:
            hardware.amd.shutdown()
            hardware.amd.server_close()


API = {"listen": 0, "token": "farm-token-1234"}
FAST = {"share_rate": 20, "job_interval": 0.5}


def ask(rig, route="api/v1/status", method="GET"):
    address = rig.seen("api listening", kind="http")[-1]["address"].removeprefix("http://").rstrip("/")
    headers = {"Authorization": f"Bearer {API['token']}"}
    request = urllib.request.Request(f"http://{address}/{route}", headers=headers, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as reply:
        return reply.read().decode() if route == "metrics" else json.load(reply)


def problems(rig):
    return {problem["code"]: problem["text"] for problem in ask(rig)["health"]["problems"]}
