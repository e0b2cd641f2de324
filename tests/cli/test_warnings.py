"""What `run` says at its start about plugins and folders."""

import os
import sys

import pytest

from hashrig.testing.pool import LocalPool
from tests.mining.rig import Rig, entry, toy_environment
from tests.support import hashrig, without_roots_rights


async def test_run_names_each_plugin_that_is_broken(tmp_path):
    info = tmp_path / "site" / "broken-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[hashrig]\nabsent = no.such.module\nlate = late\n")
    (tmp_path / "site" / "late.py").write_text(
        "from hashrig.algorithm import hookimpl\nHASHRIG_API = 1\n@hookimpl\ndef hashrig_feeds(): 1 / 0\n"
    )
    environment = {"PYTHONPATH": toy_environment(tmp_path)["PYTHONPATH"]}
    async with (
        LocalPool("sha256d", difficulty=0.0001) as pool,
        Rig(tmp_path, {"pools": [entry(pool)]}, env=environment, toy=False) as rig,
    ):
        await rig.next("share accepted")
        await rig.stop(pool)
    reasons = {event["plugin"]: event["reason"] for event in rig.seen("plugin is broken", level="warning")}
    assert reasons.keys() == {"absent", "late"}
    assert "No module named 'no'" in reasons["absent"]
    assert "ZeroDivisionError" in reasons["late"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs POSIX permissions")
async def test_a_read_only_state_folder_is_read_and_named(tmp_path):
    state, temporary = tmp_path / "state", tmp_path / "tmp"
    temporary.mkdir()
    environment = {"HASHRIG_STATE_DIR": str(state), "TMPDIR": str(temporary)}
    fixed = [f"--set={option}" for option in ("work_group=32", "per_item=1", "versions=2", "path=portable")]
    assert hashrig("tune", "-a", "sha256d", "--seconds", 0.05, *fixed, env=environment).returncode == 0
    for folder in (state / "tuning", state):
        folder.chmod(0o555)
    async with (
        LocalPool("sha256d", difficulty=0.0001) as pool,
        Rig(
            tmp_path, {"pools": [entry(pool)]}, env=environment, toy=False, launcher=without_roots_rights()
        ) as rig,
    ):
        assert (await rig.next("self-test passed"))["tuning"]["work_group"] == 32
        await rig.stop(pool)
    (warning,) = rig.seen("the state folder", level="warning")
    assert (
        f"{state} cannot be written, so new files go to {temporary}/hashrig-{os.getuid()}" in warning["event"]
    )
