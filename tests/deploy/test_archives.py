"""What `make dist` builds, and the Linux archive on a machine with no Python or compiler on its path."""

import os
import shutil
import signal
import subprocess

import pytest

from hashrig import __version__
from tests.deploy.helpers import DEPLOY, conda_environment, wait_for
from tests.devices.intel import intel_environment
from tests.support import ROOT, program


def test_the_launchers_pass_shellcheck():
    subprocess.run([program("shellcheck"), *(DEPLOY / "archives" / "linux").iterdir()], check=True)


@pytest.mark.full
def test_the_workflows_pass_actionlint():
    actionlint = conda_environment("actionlint") / "bin" / "actionlint"
    subprocess.run([actionlint, *(ROOT / ".github" / "workflows").iterdir()], check=True)


@pytest.mark.full
def test_each_archive_has_its_checksum(dist):
    sums = [file.name for file in dist.glob("*.sha256")]
    assert subprocess.check_output(["sha256sum", "--check", *sums], cwd=dist, text=True).count(": OK") == 3


@pytest.fixture(scope="module")
def folder(linux_archive, tmp_path_factory):
    place = tmp_path_factory.mktemp("Майнер für alle")
    subprocess.run(["tar", "-xf", linux_archive], cwd=place, check=True)
    return place / f"hashrig-{__version__}"


@pytest.fixture
def bare(tmp_path):
    """The environment of a rig with only an OpenCL driver, and another Python's settings."""
    return {"PATH": str(tmp_path), "HOME": str(tmp_path), "PYTHONHOME": "/absent", **intel_environment()}


def run(*command, env):
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.full
def test_the_demo_with_a_dataset_through_a_link(folder, bare, tmp_path):
    (tmp_path / "hashrig").symlink_to(folder / "hashrig")
    assert "the demo worked" in run("hashrig", "demo", "-a", "ethash", "--seconds", "1", env=bare)


@pytest.mark.full
def test_the_start_script_mines_only_once_it_is_edited(folder, bare, start_pool):
    script, pool = folder / "start.sh", start_pool()
    refused = subprocess.run([script], env=bare, capture_output=True, text=True)
    assert (refused.returncode, "it needs your algorithm" in refused.stderr) == (1, True)
    for name, value in {"ALGORITHM": "sha256d", "POOL": pool.url, "WALLET": "wallet.rig"}.items():
        script.write_text(script.read_text().replace(f"{name}=''", f"{name}='{value}'"))
    with subprocess.Popen([script], env=bare) as miner:
        try:
            wait_for(lambda: pool.accepted or miner.poll() is not None)
        finally:
            miner.send_signal(signal.SIGINT)
    assert (miner.returncode, pool.logins[:1], pool.accepted > 0) == (0, ["wallet.rig"], True)


@pytest.mark.full
def test_an_outside_plugin_installs_into_it(folder, bare, tmp_path):
    plugin = shutil.copytree(ROOT / "examples" / "rc5-72", tmp_path / "plugin")
    installed = run(folder / "python", "-m", "pip", "install", plugin, env=os.environ)
    assert installed.splitlines()[-1] == "Successfully installed hashrig-rc5-72-0.1.0"
    assert ", 0 failed" in run(folder / "hashrig", "selftest", "-a", "rc5-72", env=bare)
