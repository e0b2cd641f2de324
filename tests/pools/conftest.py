import pytest

from hashrig.pools import connector, retries


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    """The waits that spare real pools would only slow these tests."""
    monkeypatch.setattr(retries, "JITTER_SECONDS", 0.01)
    monkeypatch.setattr(connector, "PAUSE_SECONDS", 0.01)


@pytest.fixture(autouse=True)
def _no_remembered_dialects(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(tmp_path / "state"))
