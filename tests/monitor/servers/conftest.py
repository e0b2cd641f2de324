import pytest

from hashrig.monitor.servers import listener
from tests.monitor.helpers import HOSTILE, watched


@pytest.fixture(autouse=True)
def _no_request_time_limit(monkeypatch):
    """No answer may come about by a time-out, however busy the machine is."""
    monkeypatch.setattr(listener, "REQUEST_SECONDS", 600)


@pytest.fixture
async def rig():
    """Its ports are open, and it has not started to mine."""
    async with watched({"rig": HOSTILE}, hosts=["Rig.Example"]) as idle:
        yield idle
        assert not idle.events("the monitor has a fault")
