import pytest

from tests.testing.conformance.packages import install, succeeds


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """A folder with the plugin as generated in `mycoin`, and as installed in `site`."""
    folder = tmp_path_factory.mktemp("generated")
    succeeds("plugin", "new", "mycoin", cwd=folder)
    install(folder / "mycoin", folder / "site")
    return folder


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(tmp_path / "state"))
