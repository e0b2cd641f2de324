"""The kit catches planted faults, and says what it saw."""

import json
import re

import pytest

from tests.devices.toy import WORK, toy
from tests.support import ROOT, hashrig, program


@pytest.fixture(autouse=True)
def faulty(tmp_path, monkeypatch):
    program("oclgrind")
    (package := tmp_path / "faulty-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[hashrig]\nfaulty = tests.testing.conformance.faulty\n")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}:{ROOT}")


def failures(name):
    result = hashrig("plugin", "test", name, "--device", "cpu", "--json")
    checks = json.loads(result.stdout)["checks"]
    failed = {check["name"]: check["detail"] for check in checks if check["status"] != "ok"}
    assert result.returncode == bool(failed)
    return failed


def test_a_sound_plugin_passes():
    assert failures("sound") == {}


def test_swapped_byte_order_shows_the_header_the_nonce_and_both_hashes():
    swapped = (int.from_bytes(WORK.header[:8]) + 77) * 0x9E3779B97F4A7C15 % 2**64
    right = toy().checker(WORK, 77, None).value
    result = hashrig("plugin", "test", "swapped")
    assert result.returncode == 1
    assert re.search(f"{WORK.header.hex()} nonce 0x4d.*{swapped:016x}.*{right:064x}", result.stdout)


@pytest.mark.parametrize(
    ("name", "check", "detail"),
    [
        ("missed", "kernel: first and last nonce", "nonce 0xffffffff was missed"),
        pytest.param("strict", "kernel: target edges", "was missed", marks=pytest.mark.full),
        ("racy", "Oclgrind: races and overruns", "data race"),
        ("short", "Oclgrind: races and overruns", "Invalid write"),
        pytest.param(
            "wide", "planner: small and odd devices", "too large a work-group", marks=pytest.mark.full
        ),
    ],
)
def test_a_planted_fault(name, check, detail):
    assert detail in failures(name)[check]
