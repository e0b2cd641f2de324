"""Compiled kernels on disk: used when whole, and replaced when stale or damaged."""

from dataclasses import replace

import pytest

from hashrig import storage
from hashrig.devices import healing
from hashrig.devices.child import ChildFailed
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
    healing.after_crash()
    assert elsewhere(pocl, load_toy) == []
