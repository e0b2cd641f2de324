"""The files that the role makes for one rig."""

import base64
import runpy
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.algorithm.registry import Registry
from hashrig.config import load_config
from hashrig.errors import HashrigError
from tests.deploy.farm import write
from tests.deploy.helpers import DEPLOY
from tests.support import ROOT, program

SCRIPT = runpy.run_path(str(DEPLOY / "ansible/roles/hashrig/files/bundle.py"))
POOL = {"name": "main", "url": "pool.invalid:1", "algorithm": "sha256d", "user": "w"}


def bundle(config, root="/opt/hashrig", **secrets):
    build = {"path": "/hashrig-1-py3-none-any.whl", "version": "1", "digest": "", "source": {}}
    settings = {"user": "miner", "group": "miners", "unit_file": "", "pip_args": [], "source": {}}
    made = SCRIPT["bundle"](settings | {"build": build, "config": config, "root": root, "secrets": secrets})
    return {name: base64.b64decode(data).decode() for name, data in made["files"].items()}


def fleet(folder, base, own):
    write(folder / "base.yaml", {"pools": [POOL], "api": {}} | base)
    write(folder / "rigs/a.yaml", {"extends": "../base.yaml", "rig": "a"} | own)
    return folder / "rigs/a.yaml"


def test_a_rig_gets_what_applies_to_it_and_nothing_that_it_overrides(tmp_path, monkeypatch):
    for name, text in {"key": "outer", "rigs/key": "inner", "own.cl": "kernel"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    second = POOL | {"name": "second", "url": "u:in-url@b.invalid:2", "user": "u"}
    base = {
        "pools": [POOL | {"password": "overridden ${OTHERS}"}, second],
        "api": {"token": "${file:key}"},
        "devices": [{"select": "all", "kernel": "own.cl"}],
    }
    own = {"pools+": [{"name": "main", "password": "${file:key}-${MINE}-$${kept}"}]}
    files = bundle(fleet(tmp_path, base, own), MINE="mine", OTHERS="others")
    assert files["secrets.env"] == 'MINE="mine"\n'
    assert "overridden" not in str(files)
    assert not [secret for secret in ("in-url", "inner", "outer", "mine") if secret in files["summary.yaml"]]
    for name, text in files.items():
        (tmp_path / "rig" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "rig" / name).write_text(text)
    monkeypatch.setenv("MINE", "mine")
    config = load_config(tmp_path / "rig/rig.yaml", Registry())
    assert config.pools[0].password.get_secret_value() == "inner-mine-${kept}"
    assert config.api.token.get_secret_value() == "outer"
    assert config.devices[0].kernel == tmp_path / "rig/files/own.cl"


def test_an_absolute_name_means_a_file_on_the_rig(tmp_path):
    files = bundle(fleet(tmp_path, {"api": {"token": f"${{file:{tmp_path}/${{rig}}.token}}"}}, {}))
    assert f"${{file:{tmp_path}/${{rig}}.token}}" in files["rig.yaml"]


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ({"api": {"token": "${UNSET_TOKEN}"}}, "the variable UNSET_TOKEN is not in hashrig_secrets"),
        ({"api": {"token": "${file:${HOME}/t}"}}, "the variable HOME is not in hashrig_secrets"),
        ({"api": {"token": "${EMPTY}"}}, "the variable EMPTY is empty"),
        ({"api": {"token": "${file:absent}"}}, "api.token: cannot read .*rigs/absent"),
        ({"api": {"listen": 0}}, "needs an api section with a fixed port"),
        ({"api": None}, "needs an api section with a fixed port"),
        ({"rig": None}, "rig: is missing"),
        ({"profit": {"feeds": ["yiimp"], "history_file": "h.db"}}, "must be an absolute path"),
    ],
)
def test_what_could_not_work_on_the_rig_is_refused(tmp_path, own, cause):
    with pytest.raises(HashrigError, match=cause):
        bundle(fleet(tmp_path, {"api": {"cgminer": 4028}}, own), EMPTY="")


@given(st.text(st.sampled_from("\"'\\$`{}()#%= a!é")))
def test_a_secret_survives_the_environment_file(secret):
    script = SCRIPT["environment_file"]({"SECRET": secret}) + 'printf %s "$SECRET"'
    assert subprocess.check_output(["sh", "-c", script]).decode() == secret


def test_the_example_fleet_gets_a_unit_that_systemd_accepts(tmp_path):
    for rig in (ROOT / "examples/fleet/rigs").iterdir():
        unit = bundle(rig, "/srv/miner/", POOL_PASSWORD="p", HASHRIG_TOKEN="t")["hashrig.service"]
    for line in ("User=miner", "Group=miners", "EnvironmentFile=-/srv/miner/current/secrets.env"):
        assert line in unit.splitlines()
    assert "PATH=/srv/miner/current/venv/bin:" in unit
    assert unit.count("/srv/miner/current/rig.yaml") == 2
    (tmp_path / "hashrig.service").write_text(unit)
    subprocess.run([program("systemd-analyze"), "verify", tmp_path / "hashrig.service"], check=True)
