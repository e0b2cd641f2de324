import pytest

from tests.monitor.fleet.simulated import ENVIRONMENT, Fleet


@pytest.fixture
async def fleet(tmp_path, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    async with Fleet(tmp_path / "fleet") as simulated:
        yield simulated
