import pytest

from hashrig.monitor import porter
from tests.monitor.helpers import HOSTILE, watched


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    """No answer may come about by a time-out, however busy the machine is."""
    monkeypatch.setattr(porter, "REQUEST_SECONDS", 600)


@pytest.fixture
async def rig():
    """Its ports are open, and it has not started to mine."""
    async with watched({"rig": HOSTILE}, hosts=["Rig.Example"]) as idle:
        yield idle
        assert not idle.events("the monitor has a fault")
