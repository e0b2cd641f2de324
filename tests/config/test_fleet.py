import json
from pathlib import Path

import pytest

from hashrig.config import ConfigError
from hashrig.config.checking import check
from hashrig.config.fleet import classify_files, read_rigs
from hashrig.config.layers import Layers
from hashrig.config.references import RIG
from tests.config.conftest import POOL, REGISTRY
from tests.support import ROOT, hashrig

OTHER_TOOLS = {
    "inventory.yaml": "rigs:\n  hosts:\n    a:\nmining:\n  hosts: {}",
    "site.yml": "- hosts: rigs\n  vars:\n    rig: a",
    "vault.yml": "token: !vault |\n  $ANSIBLE_VAULT;1.1",
    "host_vars/a.yml": "rig: a",
    ".git/a.yaml": "rig: a",
    "venv/pyvenv.cfg": "",
    "venv/example.yaml": POOL,
    "README.md": "rig: a",
}


def rig(name, base="../base.yaml"):
    return f"extends: {base}\nrig: {name}\n"


def problems(**options):
    report = check(Path(), REGISTRY, **options)
    return {str(fault): [file.stem for file in rigs] for fault, rigs in report.faults.items()}


def rig_files(folder):
    return classify_files(folder, Layers(only=[RIG])).rigs


def test_a_mistyped_layer_is_told_at_the_line_that_names_it(files):
    files({"base.yaml": POOL, "rigs/a.yaml": rig("a", "../bse.yaml")})
    expected = "rigs/a.yaml:1: extends: there is no file bse.yaml"
    assert problems() == {expected: ["a"]}
    assert [found.problem for found in read_rigs(Path())] == [expected]


def test_everything_in_rigs_is_a_rig_and_what_is_passed_over_is_listed(files):
    rigs = {
        "rigs/a.yaml": rig("a"),
        "rigs/b.YML": "[",
        "rigs/c.yaml": "",
        "rigs/shed/d.yaml": "extends: e.yaml",
    }
    layers = {"base.yaml": POOL + "rig: unnamed", "rigs/shed/e.yaml": "", "groups/unused.yaml": POOL}
    files(OTHER_TOOLS | rigs | layers | {"rigs/f.yam": rig("f"), "stray.yaml": rig("g", "base.yaml")})
    assert rig_files(Path()) == [*map(Path, rigs), Path("stray.yaml")]
    others = ["groups/unused.yaml", "inventory.yaml", "rigs/f.yam", "site.yml", "vault.yml"]
    assert check(Path(), REGISTRY).others == [*map(Path, others)]
    assert rig_files(Path("rigs")) == [*map(Path, rigs)]


def test_without_that_folder_rigs_are_known_by_their_keys_even_if_broken(files, tmp_path):
    rigs = {
        "a.yaml": rig("a", "base.yaml"),
        "b.yaml": rig("b", "a.yaml"),
        "c.yaml": "rig: c\n\tbroken",
        "d.yaml": "extend: base.yaml",
        "e.yaml": json.dumps({"extends": "base.yaml", "rig": "e"}, indent=2),
        "x.yaml": "extends: y.yaml",
        "y.yaml": "extends: x.yaml",
    }
    files(OTHER_TOOLS | rigs | {"base.yaml": POOL})
    assert rig_files(Path()) == [*map(Path, rigs)]
    assert rig_files(tmp_path) == [tmp_path / name for name in rigs]
    assert problems()["x.yaml:1: extends: a cycle: x.yaml -> y.yaml -> x.yaml"] == ["x", "y"]


def test_a_folder_without_rigs_is_an_error(files):
    files(OTHER_TOOLS)
    with pytest.raises(ConfigError, match="no rig's config is here"):
        rig_files(Path())
    with pytest.raises(ConfigError, match="absent: cannot read the folder"):
        rig_files(Path("absent"))


def test_each_mistake_is_told_once_and_names_are_required_and_distinct(files):
    files({f"rigs/r{n}.yaml": rig(f"r{n}") for n in range(5)})
    files({"base.yaml": POOL + "    timeout: soon", "rigs/s.yaml": rig("R1"), "rigs/t.yaml": POOL})
    result = hashrig("config", "check", ".")
    assert result.returncode == 1
    assert result.stderr.replace("\\", "/").splitlines() == [
        "error: 3 problems in 7 of 7 rigs",
        "base.yaml:5: pools[0].timeout: expected a time such as 15ms, 1.5s or 2m [6 rigs]",
        "rigs/s.yaml:2: rig: 'R1' is the name of rigs/r1.yaml too; give each rig its own",
        "rigs/t.yaml:1: rig: is missing; in a fleet each rig has its name, as in 'rig: t'",
    ]


def test_without_the_secrets_everything_else_is_still_checked(files, tmp_path):
    base = f"""\
        pools:
          - {{url: "${{NO_URL}}", algorithm: groestl, proxy: "${{NO_PROXY_URL}}", timeout: "${{NO_TIME}}"}}
          - {{url: "${{NO_NODE}}", algorithm: groestl, payout_address: "${{NO_WALLET}}"}}
          - {{url: "ssl://a:${{NO_PASSWORD}}@b:1", algorithm: groestl, tls_ca_file: '{tmp_path / "ca.pem"}'}}
        api: {{listen: 0.0.0.0, token: "${{file:/absent/${{rig}}}}"}}
        """
    files({"base.yaml": base, "rigs/a.yaml": rig("a")})
    assert (len(problems()), problems(secrets=False)) == (8, {})
    files({"rigs/b.yaml": rig("b") + "devices: {select: 0, algorithm: grostl}"})
    assert list(problems(secrets=False).values()) == [["b"]]


@pytest.mark.parametrize(
    "section",
    [
        'alerts: {heartbeat: "${NOT_SET}"}',
        'profit: {feeds: yiimp, currency: "${NOT_SET}", electricity: 0.3}',
        'profit: {feeds: yiimp, currency: EUR, btc_price: "${NOT_SET}"}',
        'profit: {feeds: yiimp, currency: EUR, btc_price: {fixed: "${NOT_SET}"}}',
    ],
)
def test_a_key_whose_variable_is_not_set_here_is_not_also_called_missing(files, section):
    files({"rigs/a.yaml": f"{POOL}rig: a\n{section}"})
    assert [text.rpartition(": ")[2] for text in problems()] == ["the variable NOT_SET is not set"]
    assert problems(secrets=False) == {}


def test_names_and_addresses_are_read_without_the_pools_secrets(files, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    base = POOL + "    password: ${NOT_SET}\napi:\n  listen: 0.0.0.0\n  token: ${TOKEN}"
    files({"base.yaml": base, "rigs/a.yaml": rig("one"), "rigs/b.yaml": "[", "rigs/c.yaml": POOL})
    files({"rigs/d.yaml": rig("four") + "api:\n  token: ${NO_TOKEN}", "rigs/e.yaml": rig("five") + "api: ~"})
    a, b, c, d, e = rigs = read_rigs(Path())
    assert [rig.name for rig in rigs] == ["one", "b", "c", "four", "five"]
    assert (str(a.api.reached_at(a.name)), a.api.token.get_secret_value()) == ("one:4067", "hunter2")
    assert "not valid YAML" in b.problem
    assert "rig: is missing" in c.problem
    assert d.problem.endswith("d.yaml:4: api.token: the variable NO_TOKEN is not set")
    assert (a.problem, e.problem, e.api) == (None, None, None)


def test_the_example_fleet_is_valid_and_explains_itself():
    folder = ROOT / "examples" / "fleet"
    report = check(folder, REGISTRY, secrets=False)
    assert (len(report.configs), report.faults) == (3, {})
    secrets = {"POOL_PASSWORD": "hunter2", "HASHRIG_TOKEN": "hunter2"}
    shown = hashrig(
        "config", "show", "--explain", "--json", "rigs/shed-1.yaml", cwd=folder, env=secrets
    ).stdout
    assert "hunter2" not in shown
    lines = {line.pop("key"): line for line in json.loads(shown)}
    password = lines["pools[0].password"]
    assert "${POOL_PASSWORD}" in (folder / password["file"]).read_text().splitlines()[password["line"] - 1]
    assert password["references"] == ["${POOL_PASSWORD}"]
    assert lines["pools[0].user"]["value"] == "YOUR_ETC_WALLET.shed-1"
    assert (lines["heat.pause_above"]["default"], lines["heat.resume_below"]["default"]) == (False, True)
