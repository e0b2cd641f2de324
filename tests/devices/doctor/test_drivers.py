"""Rigs with odd or broken OpenCL drivers: the right devices are chosen, or the message says what to do."""

import pytest

from hashrig.config import config_from_values, select_devices
from hashrig.devices.discovery.survey import survey
from hashrig.devices.doctor.drivers import icd_findings, survey_findings, unlisted_cards
from hashrig.process.calls import in_child
from tests.config.conftest import REGISTRY
from tests.devices.doctor.conftest import AMD, INTEL, NVIDIA, card
from tests.support import ROOT

PATIENCE = 120
IMPORTABLE = {"PYTHONPATH": str(ROOT)}


def ids_in_a_worker():
    from hashrig.devices.discovery.platforms import discover

    return list(discover()[1])


def mining(found, *entries):
    values = {"pools": [{"url": "ann@pool.invalid:1", "algorithm": "groestl"}], "devices": entries}
    return [device.id for device, _ in select_devices(config_from_values(values, REGISTRY), found.devices)]


def finding_about(found, words):
    [finding] = [finding for finding in survey_findings(found) if words in finding.detail]
    return finding


def test_mixed_vendors_with_an_integrated_gpu_listed_first(rig):
    rig.driver("a-intel", card("UHD", INTEL, bus=0, integrated=True))
    rig.driver("b-amd", card("Radeon", AMD, bus=10), card("Radeon", AMD, bus=3))
    rig.driver("c-nvidia", card("GeForce", NVIDIA, bus=5))
    found = survey(PATIENCE)
    discrete = ["0000:03:00.0", "0000:05:00.0", "0000:0a:00.0"]
    assert mining(found) == [*discrete, "0000:00:00.0"]
    assert mining(found, {"select": "integrated", "enabled": False}) == discrete
    assert mining(found, 0) == discrete[:1]
    assert [device.limits.vendor for device in found.devices[:4]] == ["amd", "nvidia", "amd", "intel"]


@pytest.mark.parametrize(
    "again",
    [{"bus": 3}, {"uuid": 7}, {}],
    ids=["by its address", "by its uuid alone", "with neither, as Mesa's Clover does"],
)
def test_a_card_listed_twice_mines_once_through_the_vendors_driver(rig, again):
    rig.driver("a-mesa", card("Radeon (radeonsi)", AMD, **again), vendor="Mesa")
    rig.driver("b-rocm", card("Radeon", AMD, bus=3, uuid=7))
    found = survey(PATIENCE)
    assert mining(found) == ["0000:03:00.0"]
    assert found.devices[0].platform.startswith("b-rocm")
    assert finding_about(found, "listed again").status == "warning"


def test_empty_and_failing_platforms_are_named_and_stop_nothing(rig):
    rig.driver("empty")
    rig.driver("failing", card("Arc", INTEL, bus=2), on_listing="return -6")
    rig.driver("good", card("Radeon", AMD, bus=3))
    for pci, vendor, kind in [
        ("0000:01:00.0", "0x10de", "0x030200"),
        ("0000:01:00.1", "0x10de", "0x040300"),
        ("0000:03:00.0", "0x1002", "0x030000"),
    ]:
        rig.sysfs(pci, {"vendor": vendor, "class": kind})
    found = survey(PATIENCE)
    assert mining(found) == ["0000:03:00.0"]
    empty, failing = finding_about(found, "empty has no device"), finding_about(found, "failing is broken")
    assert (empty.status, failing.status) == ("warning", "failed")
    assert "intel-opencl-icd" in empty.fix
    [unlisted] = unlisted_cards(found.devices)
    assert (unlisted.check, unlisted.fix[:15]) == ("card 0000:01:00.0", "NVIDIA: install")


def test_a_driver_that_crashes_is_named_and_the_other_cards_mine(rig):
    rig.driver("crashing", on_listing="raise(SIGSEGV)")
    rig.driver("good", card("Radeon", AMD, bus=3))
    crashing, good = icd_findings(PATIENCE)
    assert (crashing.check, crashing.status, good.status) == ("driver crashing.icd", "failed", "ok")
    assert crashing.detail == "crashed (SIGSEGV)"
    assert f"remove {rig.vendors / 'crashing.icd'}" in crashing.fix
    found = survey(PATIENCE)
    assert mining(found) == ["0000:03:00.0"]
    assert "crashing.icd crashed (SIGSEGV); it is left out" in found.problems[0]
    assert in_child(ids_in_a_worker, PATIENCE, IMPORTABLE) == [device.id for device in found.devices]

    rig.driver("crashing", card("Arc", INTEL, bus=2))
    assert mining(survey(PATIENCE)) == ["0000:02:00.0", "0000:03:00.0"]
    assert "0000:02:00.0" in in_child(ids_in_a_worker, PATIENCE, IMPORTABLE)


def test_the_other_cards_mine_beside_a_driver_that_hangs(rig):
    rig.driver("hanging", on_listing="for (;;) pause()")
    rig.driver("good", card("Radeon", AMD, bus=3))
    # On a busy machine, healthy drivers may miss a short limit too.
    found = next(
        found for limit in (3, 10, 40) if (found := survey(limit)).devices and mining(found)[0][0] == "0"
    )
    assert mining(found) == ["0000:03:00.0"]
    assert "hanging.icd did not answer" in found.problems[0]


def test_cards_that_have_only_a_name_are_numbered(rig):
    rig.driver("clover", card("Radeon", AMD), card("Radeon", AMD), vendor="Mesa")
    rig.driver("nvidia", card("GeForce", NVIDIA, bus=5))
    assert mining(survey(PATIENCE)) == ["0000:05:00.0", "gpu-radeon-0", "gpu-radeon-1"]


def test_an_empty_list_of_driver_files_is_no_list(rig, monkeypatch):
    rig.driver("good", card("Radeon", AMD, bus=3))
    monkeypatch.setenv("OCL_ICD_FILENAMES", "")
    assert "0000:03:00.0" in mining(survey(PATIENCE))


def test_cpu_ids_do_not_shift_when_a_runtime_has_more_devices(monkeypatch):
    def processors(devices):
        monkeypatch.setenv("POCL_DEVICES", devices)
        return {device.id: device.platform for device in survey(PATIENCE).devices if device.kind == "cpu"}

    one, two = processors("pthread"), processors("pthread pthread")
    assert one.items() < two.items()


def test_a_driver_that_hangs_is_named(rig):
    rig.driver("hanging", on_listing="for (;;) pause()")
    [hanging] = icd_findings(1)
    assert (hanging.check, hanging.detail) == ("driver hanging.icd", "did not answer within 1 s")


@pytest.mark.parametrize(
    ("content", "status", "expected"),
    [
        ("libnvidia-absent.so.1\n", "failed", "libnvidia-absent.so.1: cannot open shared object file"),
        ("libm.so.6\r\n", "failed", "Unix line ending"),
        ("", "failed", "one library's name"),
        ("libm.so.6\n", "warning", "offers no platform"),
    ],
)
def test_broken_icd_files(rig, content, status, expected):
    (rig.vendors / "nvidia.icd").write_bytes(content.encode())
    [finding] = icd_findings(PATIENCE)
    assert (finding.check, finding.status) == ("driver nvidia.icd", status)
    assert expected in finding.detail
    assert "nvidia-opencl-icd" in finding.fix
