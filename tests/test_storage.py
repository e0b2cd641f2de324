import os
import subprocess
import sys
import tempfile

import pytest

from hashrig import storage
from tests.support import without_roots_rights


def test_a_sealed_file_is_whole_or_absent(tmp_path):
    file = tmp_path / "a"
    assert storage.read_sealed(file) is None
    storage.write_sealed(file, b"data")
    sealed = file.read_bytes()
    assert storage.read_sealed(file) == b"data"
    assert storage.read_sealed(file.rename(tmp_path / "b")) is None
    for place in range(len(sealed)):
        for damaged in (sealed[:place], sealed[:place] + bytes([sealed[place] ^ 1]) + sealed[place + 1 :]):
            file.write_bytes(damaged)
            assert storage.read_sealed(file) is None


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    resource = pytest.importorskip("resource")
    file, usual = tmp_path / "a", resource.getrlimit(resource.RLIMIT_FSIZE)
    storage.write_atomically(file, b"old")
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            storage.write_atomically(file, bytes(100_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert [(path, path.read_bytes()) for path in tmp_path.iterdir()] == [(file, b"old")]


def test_what_a_killed_writer_left_is_swept_and_a_live_writers_file_is_not(tmp_path):
    for name in ("dead", "live"):
        (tmp_path / f".hashrig-{name}.part").touch()
    os.utime(tmp_path / ".hashrig-dead.part", (0, 0))
    storage.write_atomically(tmp_path / "a", b"")
    assert {path.name for path in tmp_path.iterdir()} == {"a", ".hashrig-live.part"}


def test_the_files_last_used_are_kept(tmp_path):
    for age, name in enumerate("abc"):
        storage.write_sealed(tmp_path / name, b"x")
        os.utime(tmp_path / name, (age, age))
    storage.read_sealed(tmp_path / "a")
    storage.keep_newest(tmp_path, "*", 2)
    assert {path.name for path in tmp_path.iterdir()} == {"a", "c"}


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="POSIX permissions")
def test_an_unwritable_home_gives_a_temporary_folder_only_if_that_is_private(tmp_path, monkeypatch):
    (home := tmp_path / "home").touch()
    monkeypatch.setenv("HASHRIG_CACHE_DIR", str(home))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    spare = storage.cache_dir("kernels")
    assert (spare.is_dir(), spare.parent.parent) == (True, tmp_path)
    spare.parent.chmod(0o777)
    assert storage.cache_dir("kernels") == home / "kernels"


@pytest.mark.skipif(sys.platform != "linux", reason="POSIX permissions")
def test_a_read_only_state_folder_is_read_and_what_is_changed_stays_changed(tmp_path):
    (usual := tmp_path / "state" / "blocks").mkdir(parents=True)
    for name in ("kept", "changed", "removed"):
        (usual / name).write_text("old")
    usual.chmod(0o555)
    script = """if True:
        from hashrig import storage
        folder = storage.state_dir("blocks")
        print(sorted((f.name, f.read_text()) for f in folder.iterdir()), len(storage.new_warnings()))
        storage.write_atomically(folder / "changed", b"new")
        (folder / "removed").unlink(missing_ok=True)"""
    command = [*without_roots_rights(), sys.executable, "-c", script]
    environment = os.environ | {"HASHRIG_STATE_DIR": str(usual.parent), "TMPDIR": str(tmp_path)}
    assert [subprocess.check_output(command, env=environment, text=True) for _ in range(2)] == [
        "[('changed', 'old'), ('kept', 'old'), ('removed', 'old')] 1\n",
        "[('changed', 'new'), ('kept', 'old')] 1\n",
    ]
    assert {file.read_text() for file in usual.iterdir()} == {"old"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows itself protects an open file")
def test_a_jump_of_the_clock_removes_no_file_that_is_being_written(tmp_path, monkeypatch):
    def another_write_a_year_later(_):
        monkeypatch.undo()
        monkeypatch.setattr(storage.time, "time", lambda: 4e9)
        storage.write_atomically(tmp_path / "b", b"other")

    monkeypatch.setattr(os, "fsync", another_write_a_year_later)
    storage.write_atomically(tmp_path / "a", b"block")
    assert (tmp_path / "a").read_bytes() == b"block"


def test_the_newest_file_is_kept_after_the_clock_has_gone_back(tmp_path):
    for name in ("a", "b", "new"):
        (tmp_path / name).touch()
    for name, seconds in (("a", 4e9), ("b", 4e9 + 1)):
        os.utime(tmp_path / name, (seconds, seconds))
    storage.keep_newest(tmp_path, "*", 2)
    assert {path.name for path in tmp_path.iterdir()} == {"b", "new"}
