"""What `hashrig plugin new` writes works everywhere, with no more code."""

import hashlib
import json
import subprocess

import pytest

from hashrig.errors import HashrigError
from hashrig.testing.scaffold import write_plugin
from tests.pools.solo.nodes import bcoin, running, wait_for
from tests.pools.solo.rig import REGTEST_TARGET
from tests.pools.solo.transactions import ANYONE
from tests.support import HASHRIG
from tests.testing.conformance.packages import own_tests, succeeds


@pytest.fixture
def mycoin(generated, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(generated / "site"))
    return generated / "mycoin"


def test_its_own_tests_pass(mycoin):
    output = own_tests(mycoin)
    assert "[kernel: overflow of the results] PASSED" in output
    assert "[tuning: work_group=32] PASSED" in output


def test_it_is_short(mycoin):
    code = [file for file in (mycoin / "hashrig_mycoin").iterdir() if file.suffix in (".py", ".cl")]
    assert sum(len(file.read_text().splitlines()) for file in code) < 60


@pytest.mark.usefixtures("mycoin")
@pytest.mark.parametrize("command", ["bench", "tune"])
def test_bench_and_tune(command):
    [result] = json.loads(succeeds(command, "-a", "mycoin", "--seconds", 0.1, "--json").stdout)["results"]
    assert (result["algorithm"], result["rate"] > 0) == ("mycoin", True)


def start_rig(folder, **pool):
    (folder / "rig.yaml").write_text(json.dumps({"version": 1, "pools": [{"algorithm": "mycoin", **pool}]}))
    return running([*HASHRIG, "run", folder / "rig.yaml"], stdin=subprocess.DEVNULL)


def stop(rig):
    rig.terminate()
    assert rig.wait(120) == 0


@pytest.mark.usefixtures("mycoin")
def test_pool_serve_accepts_its_shares(tmp_path):
    serve = [*HASHRIG, "pool", "serve", "-a", "mycoin", "--port", "0", "--seconds", "240"]
    with (
        running(serve, stdout=subprocess.PIPE, text=True) as pool,
        start_rig(tmp_path, url=pool.stdout.readline().split()[-1], user="me") as rig,
    ):
        assert "accepted: job" in pool.stdout.readline()
        stop(rig)


@pytest.mark.usefixtures("mycoin")
def test_solo_mining(tmp_path):
    """The node judges work by sha256d, which on regtest every second block meets by chance."""
    with bcoin() as node:
        address = node("decodescript", ANYONE.hex())["p2sh"]
        with start_rig(tmp_path, url=node.url, payout_address=address, **node.login) as rig:
            wait_for(lambda: node("getblockcount") >= 10, rig)
            stop(rig)
        blocks = [node("getblock", node("getblockhash", height), False) for height in range(1, 11)]
    for block in blocks:
        assert (
            int.from_bytes(hashlib.sha3_256(bytes.fromhex(block[:160])).digest(), "little") <= REGTEST_TARGET
        )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((name, "cannot name") for name in ("", "../up", "a b", 'a"b', "é", "a-", "a\n", "a" * 41)),
        *((name, "is taken") for name in ("SHA256d", "daggerhashimoto", "dialects", "plugins")),
    ],
)
def test_names_that_are_refused(name, cause, tmp_path):
    with pytest.raises(HashrigError, match=cause):
        write_plugin(name, tmp_path / "new")
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten(tmp_path):
    assert write_plugin("X11-Plus", tmp_path / "new") == "x11-plus"
    (kernel := tmp_path / "new/hashrig_x11_plus/kernel.cl").write_text("mine")
    with pytest.raises(HashrigError, match="already exists"):
        write_plugin("X11-Plus", tmp_path / "new")
    assert kernel.read_text() == "mine"
