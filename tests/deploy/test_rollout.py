"""Three real rigs. The second, `b`, is the canary."""

import stat
from contextlib import closing

import pytest

from tests.deploy.farm import PASSWORD, WRITTEN_OUT, Farm, make_wheel


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("version", ["1.0", pytest.param("2.0", marks=pytest.mark.full)])
def test_an_install_a_bad_change_and_a_good_one(tmp_path, start_pool, port, version):
    """Each step needs the rigs as the last one left them. The full run adds a preview and a repeat."""
    pool = start_pool(password=PASSWORD)
    with closing(Farm(tmp_path, pool, port, "abc")) as farm:
        farm.canaries, farm.resting = ["b"], True
        install(farm, pool)
        if version != "1.0":
            farm.wheel = make_wheel(tmp_path, version)
        bad_change(farm, pool, start_pool(password=WRITTEN_OUT))
        new = start_pool(password=WRITTEN_OUT)
        farm.write_base(new, WRITTEN_OUT)
        if version != "1.0":
            preview(farm, new)
        good_change(farm, new, version)
        if version != "1.0":
            repeat(farm)


def install(farm, pool):
    farm.roll_out()
    assert pool.logins[0] == "wallet.b"
    assert set(pool.logins) == {"wallet.a", "wallet.b", "wallet.c"}
    for rig in farm.rigs:
        status = rig.status()
        assert (status["rig"], status["version"]) == (rig.name, "1.0")
        assert status["totals"]["shares"]["accepted"] >= 3
        everything = b"".join(data for data in rig.deployed().values() if isinstance(data, bytes))
        assert [other.token.encode() in everything for other in farm.rigs] == [o is rig for o in farm.rigs]
        assert b"unused-secret" not in everything
        release = (rig.root / "current").resolve()
        assert not any(path.stat().st_mode & stat.S_IRWXO for path in (release, release / "secrets.env"))


def bad_change(farm, pool, refusing):
    """The pool, the secrets and the unit all change, and the pool rejects every share."""
    a, canary, c = farm.rigs
    others, deployed, pid = farm.fingerprints([a, c]), canary.deployed(), canary.pid()
    refusing.faults.reject_shares = True
    farm.write_base(refusing, WRITTEN_OUT)
    output = farm.roll_out(fails=True, hashrig_user="somebody")
    assert "The roll-out stopped at b: 0 shares accepted of the 3 needed" in output
    assert "It was rolled back, and is mining again." in output
    assert set(refusing.logins) == {"wallet.b"}
    assert farm.fingerprints([a, c]) == others
    assert canary.deployed() == deployed
    assert canary.pid() != pid
    status = canary.status()
    assert (status["version"], status["pools"][0]["url"]) == ("1.0", pool.url)
    assert status["totals"]["shares"]["accepted"] >= 3
    assert len(list((canary.root / "releases").iterdir())) == 1
    canary.ask("POST", "pause")


def preview(farm, new):
    before = farm.fingerprints()
    assert farm.roll_out("--check", "--diff").count(f"+- url: {new.url}") == 3
    assert farm.fingerprints() == before
    assert not new.logins


def good_change(farm, new, version):
    shown_first = farm.roll_out().partition("PLAY [Change the canaries")[0]
    assert shown_first.count(f"+- url: {new.url}") == 3
    assert ("+# hashrig 2.0-" in shown_first) == (version == "2.0")
    assert new.logins[0] == "wallet.b"
    for rig in farm.rigs:
        assert rig.status()["version"] == version
        assert sum(share.user == f"wallet.{rig.name}" for share in new.shares) >= 3
        assert len(list(rig.root.glob("versions/*/bin/hashrig"))) == len({"1.0", version})


def repeat(farm):
    before = farm.fingerprints()
    (farm.fleet / "base.yaml").write_text((farm.fleet / "base.yaml").read_text() + "# a comment\n")
    assert farm.roll_out().count("changed=0") == 3
    assert farm.fingerprints() == before
