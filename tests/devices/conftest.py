import pytest

from tests.devices.intel import intel_environment


@pytest.fixture(autouse=True)
def state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture(scope="session")
def intel():
    return {**intel_environment(), "HASHRIG_TEST_DEVICE": "cpu-intel-0"}
