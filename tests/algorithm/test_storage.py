import os
import tempfile

import pytest

from hashrig import storage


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
