"""A rig goes from the first release to the Linux archive, on an old Python, and back."""

import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from hashrig import __version__
from tests.deploy.farm import PASSWORD, Farm, make_wheel, write
from tests.deploy.helpers import conda_environment, wait_for
from tests.support import ROOT, lacking, program

pytestmark = [pytest.mark.full, pytest.mark.timeout(1800)]

FIRST_RELEASE = "e7ecd37"
TUNING = ["--set", "work_group=32", "--set", "per_item=4", "--set", "versions=2"]


def first_release(folder):
    source = subprocess.run([program("git"), "-C", ROOT, "archive", FIRST_RELEASE], capture_output=True)
    if source.returncode:
        lacking(f"the commit {FIRST_RELEASE}")
    folder.mkdir()
    subprocess.run(["tar", "-x"], input=source.stdout, cwd=folder, check=True)
    return make_wheel(folder, "0.0.1", root=folder)


def stored(state):
    """The tuning, the names of the measured rates, and the history's shares."""
    [history] = state.glob("history/*.sqlite")
    with closing(sqlite3.connect(history)) as database:
        shares = set(database.execute("SELECT time, device, algorithm, outcome FROM shares"))
    tuning = {file.name: file.read_bytes() for file in state.glob("tuning/*")}
    return tuning, {file.name for file in state.glob("rates/*")}, shares


def test_an_upgrade_and_the_way_back_keep_tuning_rates_and_history(
    linux_archive, start_pool, port, tmp_path, monkeypatch
):
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(state := tmp_path / "state"))
    pool, old_python = start_pool(password=PASSWORD), str(conda_environment("python=3.10") / "bin/python")
    with closing(Farm(tmp_path, pool, port, "a")) as farm:
        (rig,), farm.wheel = farm.rigs, first_release(tmp_path / "first")
        write(prices := tmp_path / "prices.yaml", {"prices": [{"algorithm": "sha256d", "btc_per_day": 1e-9}]})
        farm.write_base(
            pool, profit={"feeds": [{"kind": "file", "file": str(prices)}], "benchmark_time": "1s"}
        )

        def mined_tuned(version):
            """Stops the miner, which then writes its rates and history."""
            assert rig.status()["version"] == version
            farm.close()
            log = (rig.folder / "log").read_text()
            assert re.search(r"self-test passed.*work_group\W+32", log), log
            return stored(state)

        farm.roll_out()
        wait_for(lambda: list(state.glob("rates/*.json")))
        farm.close()
        tune = [rig.root / "current/venv/bin/hashrig", "tune", "-a", "sha256d", "--seconds", "0.1", *TUNING]
        subprocess.run(tune, check=True)
        tuning, rates, shares = stored(state)
        assert all((tuning, rates, shares))

        assert "roll out hashrig_archive" in farm.roll_out(fails=True, hashrig_python=old_python)
        archive = {"hashrig_archive": str(linux_archive), "hashrig_wheel": ""}
        farm.roll_out(hashrig_python=old_python, hashrig_pip_args=["--no-index"], **archive)
        assert list(rig.root.glob("current/venv/runtime/lib/*/site-packages/hashrig/__pycache__/text.*"))
        upgraded = mined_tuned(__version__)
        assert upgraded[:2] == (tuning, rates)
        assert upgraded[2] > shares

        farm.roll_out()
        back = mined_tuned("0.0.1")
        assert back[:2] == (tuning, rates)
        assert back[2] > upgraded[2]
