import pytest

from tests.pools.solo.nodes import bcoin
from tests.pools.solo.transactions import ANYONE


@pytest.fixture(autouse=True)
def blocks(tmp_path, monkeypatch):
    """The folder of found blocks."""
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state" / "blocks"


@pytest.fixture(scope="module")
def node():
    with bcoin() as started:
        yield started


@pytest.fixture(scope="module")
def address(node):
    return node("decodescript", ANYONE.hex())["p2sh"]
