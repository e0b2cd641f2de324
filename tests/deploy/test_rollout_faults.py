"""What else can go wrong in a roll-out. These take minutes."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from hashrig import __version__
from hashrig.devices.discovery.icd import icd_files
from tests.deploy.farm import PASSWORD, Farm, make_wheel
from tests.deploy.helpers import wait_for
from tests.devices.doctor.conftest import NVIDIA, card
from tests.devices.doctor.conftest import Rig as Drivers
from tests.support import ROOT, program

pytestmark = pytest.mark.full

# No ssh is there to be run, so nothing is dialled.
UNREACHABLE = {"ansible_connection": "ssh", "ansible_ssh_executable": "{{ home }}/no-ssh"}
IMPATIENT = {"hashrig_timeout": 30, "hashrig_rollback_timeout": 240, "hashrig_test_pools": False}


@pytest.fixture(scope="module")
def pool(start_pool):
    return start_pool(password=PASSWORD)


@pytest.fixture
def bare(tmp_path, pool, port):
    with closing(Farm(tmp_path, pool, port, "ab")) as farm:
        yield farm


@pytest.fixture
def farm(bare):
    bare.roll_out()
    return bare


def cut_off(farm, rig):
    (rig.folder / "no-ssh").write_text("#!/bin/sh\necho No route to host >&2\nexit 255\n")
    (rig.folder / "no-ssh").chmod(0o755)
    farm.hosts[rig.name] |= UNREACHABLE


def test_a_failed_first_install_leaves_no_service_and_no_secret(bare, start_pool):
    a, b = bare.rigs
    bare.write_base(start_pool(password="another"))
    output = bare.roll_out(fails=True, **IMPATIENT)
    assert "The roll-out stopped at a: after 30 s" in output
    assert "login" in output[output.index("The roll-out stopped") :][:400]
    assert "first install, so the service was stopped and removed" in output
    with pytest.raises(ConnectionRefusedError):
        a.status()
    assert not list(a.root.glob("releases/*"))
    assert not (a.folder / "hashrig.service").exists()
    assert not list(b.folder.iterdir())


def test_a_rig_that_loses_a_gpu_has_failed_though_it_mines(bare, pool, tmp_path, monkeypatch):
    (tmp_path / "drivers").mkdir()
    drivers = Drivers(tmp_path / "drivers")
    drivers.driver("test", card("Card", NVIDIA, bus=0xE1))
    for file in icd_files():  # pip's PoCL cannot compile for every CPU.
        if "pocl" in file.name:
            shutil.copy(file, drivers.vendors)
    monkeypatch.setenv("OCL_ICD_VENDORS", str(drivers.vendors))
    bare.write_base(pool, devices=["cpu"])
    bare.roll_out("--limit", "a")
    assert bare.rigs[0].status()["totals"]["gpus"] == 1
    (drivers.vendors / "test.icd").unlink()
    bare.write_base(pool, devices=["cpu"], heat={"pause_above": 80})
    output = bare.roll_out("--limit", "a", fails=True, hashrig_reload=False)
    loss = "it finds 0 of the 1 GPUs that it had"
    assert f"The roll-out stopped at a: {loss}. It was rolled back and mines, but {loss}." in output


def test_a_mistake_for_the_last_rig_stops_before_the_first(bare, pool):
    bare.write_rig(bare.rigs[1], heat={"pause_abov": 80})
    assert "b.yaml:6: heat.pause_abov: unknown key" in bare.roll_out(fails=True)
    bare.write_rig(bare.rigs[1])
    assert "give either hashrig_wheel" in bare.roll_out(fails=True, hashrig_wheel="")
    assert bare.roll_out("--check").count("differs in: everything (first install)") == 2
    assert not [path for rig in bare.rigs for path in rig.folder.iterdir()]


def test_an_unreachable_canary_stops_all_and_another_rig_is_left_out(bare):
    a, b = bare.rigs
    cut_off(bare, a)
    bare.canaries = ["a"]
    assert "The canary a is unreachable, so no rig was changed" in bare.roll_out(fails=True)
    assert not list(b.folder.iterdir())
    bare.canaries = []
    assert "a was unreachable, and is as it was" in bare.roll_out(fails=True)
    assert b.status()["totals"]["shares"]["accepted"] >= 3


def test_the_old_process_and_a_backup_pool_prove_nothing(farm, pool, start_pool):
    a, b = farm.rigs
    deployed, other = a.deployed(), b.fingerprint()
    farm.write_base(pool, heat={"pause_above": 80})
    output = farm.roll_out(
        fails=True, hashrig_restart_command="true", hashrig_timeout=3, hashrig_reload=False
    )
    assert "is older than the restart" in output
    assert "rolled back, but is NOT MINING" in output

    mistyped = start_pool()
    mistyped.faults.refuse_connections = True
    entries = [
        {"url": p.url, "algorithm": "sha256d", "user": "w", "password": "${POOL_PASSWORD}"}
        for p in (mistyped, pool)
    ]
    farm.write_base(pool, pools=entries)
    output = farm.roll_out(fails=True, **IMPATIENT)
    assert f"after 30 s, pool 127.0.0.1:{mistyped.port} is " in output
    assert any(share.user == "w" for share in pool.shares)
    assert (a.deployed(), b.fingerprint()) == (deployed, other)


def test_a_broken_version_is_refused_or_rolled_back(farm):
    a, _ = farm.rigs
    deployed, pid = a.deployed(), a.pid()
    farm.wheel = make_wheel(farm.folder, "2.0", broken="hashrig/config/loading.py")
    assert "the config was refused: planted. The service was not touched" in farm.roll_out(fails=True)
    assert "pip could not install" in farm.roll_out(fails=True, hashrig_pip_args=["--no-index", "./absent"])
    assert a.pid() == pid
    farm.wheel = make_wheel(farm.folder, "2.0", broken="hashrig/cli/mining/session.py")
    output = farm.roll_out(fails=True, hashrig_timeout=3, hashrig_rollback_timeout=240)
    assert "nothing answers at" in output
    assert "mining again." in output
    assert "- planted" in output
    assert a.deployed() == deployed


def test_rigs_that_were_changed_stay_so_and_a_hand_edit_is_undone(farm, pool, start_pool):
    a, b = farm.rigs
    refusing = start_pool()
    refusing.faults.reject_shares = True
    farm.write_base(pool, heat={"pause_above": 80})
    farm.write_rig(b, pools=[{"url": refusing.url, "algorithm": "sha256d", "user": "w"}])
    assert "The roll-out stopped at b" in farm.roll_out(fails=True)
    assert ["pause_above" in (rig.root / "current/rig.yaml").read_text() for rig in (a, b)] == [True, False]

    farm.write_rig(b)
    (a.root / "current/secrets.env").write_text("POOL_PASSWORD=edited\n")
    assert "a differs in: secrets.env" in farm.roll_out()
    assert "edited" not in (a.root / "current/secrets.env").read_text()


def test_an_interrupted_rig_rolls_back_by_itself(farm, pool, start_pool):
    a, b = farm.rigs
    deployed, other, slow = a.deployed(), b.fingerprint(), start_pool()
    slow.faults.ignore_shares = True
    farm.write_base(slow)
    playbook = farm.start(**IMPATIENT)
    wait_for(lambda: slow.logins)
    os.killpg(playbook.pid, signal.SIGINT)
    playbook.communicate()
    assert a.deployed() != deployed
    wait_for(lambda: len(list(a.root.glob("releases/*"))) == 1)
    assert (a.deployed(), b.fingerprint()) == (deployed, other)
    assert a.status()["totals"]["shares"]["accepted"] >= 3

    # As a power cut would leave it: the wanted release is in place, but was never seen mining.
    farm.write_base(pool)
    shutil.copytree(a.root / "current", a.root / "releases/9", symlinks=True)
    (a.root / "current").unlink()
    (a.root / "current").symlink_to("releases/9")
    assert "a differs in: an interrupted roll-out" in farm.roll_out()
    assert (a.root / "current").resolve() == (a.root / "proven").resolve()


def test_a_git_tag_is_installed_with_its_real_libraries(tmp_path, pool, port, monkeypatch):
    git = [program("git"), "-C", tmp_path / "clone"]
    subprocess.run([git[0], "clone", "--quiet", ROOT, git[2]], check=True)
    subprocess.run([*git, "tag", "tried"], check=True)
    monkeypatch.setenv("HASHRIG_CACHE_DIR", str(tmp_path / "cache"))
    source = {"hashrig_wheel": "", "hashrig_git_url": git[2].as_uri(), "hashrig_pip_args": []}
    with closing(Farm(tmp_path, pool, port, "a")) as farm:
        assert "no tag or branch" in farm.roll_out(fails=True, hashrig_git_ref="untried", **source)
        farm.roll_out(hashrig_git_ref="tried", **source)
        (rig,) = farm.rigs
        assert rig.status()["version"] == __version__
        assert list(rig.root.glob(f"current/venv/lib/python3.{sys.version_info.minor}/site-packages/numba"))
        assert "changed=0" in farm.roll_out(hashrig_git_ref="tried", **source)
