import pytest


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHRIG_CACHE_DIR", str(tmp_path))
    return tmp_path
