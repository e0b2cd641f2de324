"""Compiled kernels on disk: used when whole, and replaced when stale or damaged."""

import os
from dataclasses import replace

import pytest

from hashrig import storage
from hashrig.devices.runtime import kernel_cache
from hashrig.process.calls import ChildFailed
from tests.devices.toy import Card, elsewhere, toy


def load_toy(preface="", **info):
    card = Card()
    card.info = replace(card.info, **info)
    card.load(toy(preface)).close()
    return card.notices


def exercise_the_binaries():
    folder = storage.cache_dir("kernels")

    def files_after(*source, **info):
        assert load_toy(*source, **info) == []
        return {file: file.stat().st_ino for file in folder.glob("*.bin")}

    first = files_after()
    [file] = first
    assert files_after() == first, "a whole binary is used as it is"
    whole = file.read_bytes()
    for damaged in (b"", whole[:500], whole[:500] + bytes(len(whole) - 500)):
        file.write_bytes(damaged)
        assert files_after().keys() == first.keys()
        assert storage.read_sealed(file)
    storage.write_sealed(file, b"a binary that the driver no longer takes")
    files_after()
    assert len(storage.read_sealed(file)) > 500
    narrow = replace(Card().info.limits, address_bits=32)
    changes = [{"driver": "newer"}, {"name": "other"}, {"limits": narrow}, {"preface": "// changed"}]
    return [len(files_after(**change)) for change in changes]


def test_binaries_are_checked_and_kept_apart(intel, tmp_path):
    assert elsewhere({**intel, "HASHRIG_CACHE_DIR": str(tmp_path)}, exercise_the_binaries) == [2, 3, 4, 5]


def test_pocls_own_cache_heals_after_the_crash_that_it_causes(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHRIG_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("POCL_CACHE_DIR", raising=False)
    pocl = {"HASHRIG_TEST_DEVICE": "cpu-pocl-0"}
    assert elsewhere(pocl, load_toy) == []
    for file in tmp_path.glob("pocl/**/*.*"):
        file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(ChildFailed):
        elsewhere(pocl, load_toy)
    kernel_cache.clear()
    assert elsewhere(pocl, load_toy) == []


@pytest.mark.parametrize("name", ["program.bc", "*.so"])
def test_an_empty_file_in_pocls_cache_stops_no_start(tmp_path, monkeypatch, name):
    monkeypatch.setenv("HASHRIG_CACHE_DIR", str(tmp_path))
    pocl = {"HASHRIG_TEST_DEVICE": "cpu-pocl-0"}
    assert elsewhere(pocl, load_toy) == []
    emptied = [file.write_bytes(b"") for file in tmp_path.glob(f"pocl/**/{name}")]
    assert emptied
    assert elsewhere(pocl, load_toy) == []


def test_pocls_cache_keeps_only_the_programs_that_were_used_last(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHRIG_CACHE_DIR", str(tmp_path))
    programs = [tmp_path / "pocl" / "AA" / str(age) for age in range(kernel_cache.PROGRAMS_ON_DISK + 50)]
    for age, program in enumerate(programs):
        program.mkdir(parents=True)
        (program / "program.bc").write_text("bitcode")
        for path in program / "program.bc", program:
            os.utime(path, (1e9 - age, 1e9 - age))
    (stray := tmp_path / "pocl" / "tempfile_1").touch()
    os.utime(stray, (1e9, 1e9))
    assert elsewhere({"HASHRIG_TEST_DEVICE": "cpu-pocl-0"}, load_toy) == []
    assert [program.exists() for program in programs] == [True] * kernel_cache.PROGRAMS_ON_DISK + [False] * 50
    assert not stray.exists()
