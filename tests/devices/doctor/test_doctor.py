import json
import os
from functools import partial

import pytest

from hashrig import storage
from hashrig.devices.discovery.survey import survey
from hashrig.devices.doctor import host
from hashrig.devices.doctor.build_check import trial_finding
from hashrig.process.calls import ChildFailed, in_child
from tests.devices.doctor.conftest import AMD, NVIDIA, card
from tests.support import hashrig, lacking

PATIENCE = 120


def doctor(**env):
    result = hashrig("doctor", "--json", "--timeout", PATIENCE, env=env)
    report = json.loads(result.stdout)
    assert result.returncode == (0 if report["ok"] else 1)
    assert all(check["fix"] for check in report["checks"] if check["status"] != "ok")
    return report["ok"], {check["check"]: check for check in report["checks"]}


@pytest.fixture
def wheel_cpu(rig):
    """With no .icd files, what is left is the PoCL that pip installed."""
    devices = survey(PATIENCE).devices
    return devices[0] if devices else lacking("pocl-binary-distribution")


def test_a_healthy_machine_passes(monkeypatch, tmp_path):
    monkeypatch.delenv("POCL_DEVICES", raising=False)
    result = hashrig("doctor", "--timeout", PATIENCE)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "this rig can mine"), result.stdout
    assert "runs the trial kernel" in result.stdout


def test_with_no_platform_it_says_what_to_install(rig):
    ok, checks = doctor(OCL_ICD_VENDORS=str(rig.folder / "absent"))
    assert not ok
    assert "OCL_ICD_VENDORS" in checks["drivers"]["detail"]
    assert checks["platforms"]["detail"] == "no OpenCL platform is installed"
    assert "pocl-opencl-icd" in checks["platforms"]["fix"]


def test_cards_that_do_not_open_fail_and_their_sensors_are_read(rig):
    rig.driver("cards", card("Radeon", AMD, bus=0xF3), card("GeForce", NVIDIA, bus=0xF4))
    rig.sysfs("0000:f3:00.0", {"hwmon/hwmon0/temp1_input": 61_000, "hwmon/hwmon0/power1_average": 9_000_000})
    ok, checks = doctor(OCL_ICD_VENDORS=str(rig.vendors / "cards.icd"))
    assert not ok
    assert "Radeon (0000:f3:00.0): opening Radeon failed" in checks["device 0"]["detail"]
    assert (checks["sensors 0"]["status"], checks["sensors 0"]["detail"]) == (
        "ok",
        "61 C, 9 W; it gives no memory or junction temperature",
    )
    assert checks["sensors 1"]["status"] == "warning"
    assert "nvidia-smi" in checks["sensors 1"]["fix"]


def test_a_missing_linker_is_found_behind_a_warm_cache_and_so_is_a_damaged_one(rig, wheel_cpu, monkeypatch):
    first = trial_finding(wheel_cpu, PATIENCE)
    if "unknown target CPU" in first.detail:
        assert "pocl-opencl-icd" in first.fix
        pytest.skip("the PoCL that pip installs is older than this CPU")
    assert first.status == "ok"
    with monkeypatch.context() as changed:
        changed.setenv("PATH", str(rig.vendors))
        assert "install binutils" in trial_finding(wheel_cpu, PATIENCE).fix
    for file in (rig.folder / "cache").rglob("*.so"):
        file.write_bytes(file.read_bytes()[:100])
    damaged = trial_finding(wheel_cpu, PATIENCE)
    assert "the kernel cache is damaged" in damaged.detail
    assert damaged.fix.startswith(f"delete {rig.folder / 'cache'}")


def test_damaged_files_in_the_cache_are_named(rig):
    good, bad = (storage.cache_dir("kernels") / name for name in ("good.bin", "bad.bin"))
    storage.write_sealed(good, b"code")
    bad.write_bytes(good.read_bytes()[:-1])
    assert [f.detail for f in host.folders() if "is damaged" in f.detail] == [f"{bad} is damaged"]


def test_a_cache_folder_that_cannot_be_made(rig):
    (rig.folder / "cache").write_text("a file")
    cache = in_child(host.folders, PATIENCE, {"TMPDIR": str(rig.folder)})[0]
    assert (cache.status, cache.detail.partition(",")[0]) == (
        "warning",
        f"{rig.folder / 'cache'} cannot be written",
    )
    assert "HASHRIG_CACHE_DIR" in cache.fix


def with_plugin(folder, source):
    (folder / "odd_plugin.py").write_text(source)
    record = folder / "odd_package-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: odd-package\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[hashrig]\nodd = odd_plugin\n")
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    return in_child(host.plugins, PATIENCE, {"PYTHONPATH": path})


def test_a_broken_plugin_is_named_with_its_package(tmp_path):
    findings = {finding.check: finding for finding in with_plugin(tmp_path, "import absent_module")}
    broken = findings["plugin odd"]
    assert (findings["plugins"].status, broken.status) == ("ok", "failed")
    assert "absent_module" in broken.detail
    assert "pip uninstall odd-package" in broken.fix


def test_a_plugin_that_ends_the_process_is_named(tmp_path):
    with pytest.raises(ChildFailed, match=r"crashed \(status 3\): while loading the plugin 'odd'"):
        with_plugin(tmp_path, "import os; os._exit(3)")


def test_what_a_driver_prints_does_not_spoil_the_answer():
    assert in_child(partial(os.write, 1, b"noise"), PATIENCE) == 5
