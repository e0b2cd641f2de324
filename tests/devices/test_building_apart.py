"""A GPU's next program is compiled in another process, so that its launches are not held up."""

from dataclasses import replace

import pytest

from hashrig.algorithm import Program
from hashrig.devices.discovery import discover
from hashrig.devices.info import BuildError
from hashrig.devices.runtime import Device


@pytest.fixture
def card():
    on_pocl = [info for info in discover()[0].devices if info.id.startswith("cpu-pocl")]
    if not on_pocl:
        pytest.skip("PoCL is not installed")
    device = Device.open(on_pocl[0].id)
    device.info = replace(device.info, kind="gpu")
    return device


def test_another_process_fills_the_drivers_cache(card, tmp_path, monkeypatch):
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path))  # This process's driver has read it already.
    card.build_apart(Program("__kernel void one(__global int *x) { *x = 1; }"))
    assert list(tmp_path.rglob("program.bc"))


def test_a_failure_there_is_reported_by_the_build_here(card):
    program = Program("this is no program")
    card.build_apart(program)
    with pytest.raises(BuildError, match="error"):
        card.build(program, print)
