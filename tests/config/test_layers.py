import copy
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hashrig.config import load_config
from hashrig.config.document import Blank, Node
from hashrig.config.flattening import flatten
from hashrig.config.layers import MAX_FILES, MAX_LEVELS
from hashrig.config.merging import merge
from hashrig.config.provenance import value_origins
from hashrig.config.writing import to_yaml
from tests.config.conftest import POOL, REGISTRY, refused

BASE = """\
pools:
  - {name: main, url: one.invalid:1, algorithm: groestl, user: ann, password: pw, timeout: 30}
  - {name: backup, url: two.invalid:2, algorithm: groestl, user: ann}
devices:
  - {select: all, intensity: 20, tuning: {work_group: 64}}
heat: {pause_above: 80, resume_below: 60}
api: {hosts: a.example}
profit: {feeds: whattomine, currency: EUR, btc_price: 1, electricity: {"7:00": 3, "23:00": 1}}
"""


@pytest.fixture
def over_base(files):
    def over_base(text):
        files({"base.yaml": BASE, "rig.yaml": "extends: base.yaml\n" + text})
        return load_config("rig.yaml", REGISTRY)

    return over_base


def test_sections_merge_null_removes_and_nothing_inherits(over_base):
    config = over_base("heat: {pause_above: 70}\napi: null\ndevices:\n  # - select: 0\n")
    assert (config.heat.pause_above, config.heat.resume_below) == (70, 60)
    assert (config.api, len(config.devices)) == (None, 1)
    assert over_base("heat: {resume_below: ~}").heat.resume_below == 70
    assert over_base("profit: {electricity: {'8:00': 2}}").profit.electricity == {"08:00": 2}


def test_a_list_replaces_the_inherited_one(over_base):
    config = over_base(POOL + "devices: []")
    assert ([pool.name for pool in config.pools], config.devices) == (["pool.invalid:3333"], ())


def test_a_list_with_a_plus_changes_adds_and_removes(over_base):
    config = over_base(
        """\
pools+:
  - {url: new.invalid:3, algorithm: groestl, user: bob}
  - {name: Main, user: eve, password: null}
  - {name: backup, remove: true}
devices+:
  - {select: all, batch_time: 5ms, tuning: {path: portable}}
  - {select: 1, enabled: false}
api: {hosts+: b.example}
profit:
  feeds+: [{kind: whattomine, interval: 5m}, nicehash]
"""
    )
    pools = [(p.address.host, p.user, p.password.get_secret_value(), p.timeout) for p in config.pools]
    assert pools == [("one.invalid", "eve", "x", 30), ("new.invalid", "bob", "x", 90)]
    every, one = config.devices
    assert (every.intensity, every.batch_time, one.select) == (None, 0.005, "1")
    assert every.tuning == {"groestl": {"work_group": 64, "path": "portable"}}
    assert config.api.hosts == ("a.example", "b.example")
    assert {feed.kind: feed.interval for feed in config.profit.feeds} == {"whattomine": 300, "nicehash": 60}


def test_settings_for_a_picked_device_leave_it_picked(files):
    files({"a.yaml": POOL + "devices: [0]", "b.yaml": "extends: a.yaml\ndevices+: {select: 0, intensity: 9}"})
    assert [entry.only_selects for entry in load_config("b.yaml", REGISTRY).devices] == [True, False]


def test_a_shared_base_undoes_nothing_and_a_second_load_reads_every_layer(files):
    files(
        {
            "base.yaml": BASE,
            "groups/hot.yaml": "extends: ../base.yaml\nheat: {pause_above: 99}\nrig: hot",
            "groups/far.yaml": "extends: ..\\base.yaml\npools+: {name: main, timeout: 5}\nrig: far",
            "rigs/a.yaml": "extends: [../groups/hot.yaml, ../groups/far.yaml]",
        }
    )
    config = load_config("rigs/a.yaml", REGISTRY)
    assert (config.heat.pause_above, config.pools[0].timeout, config.rig) == (99, 5, "far")
    files({"base.yaml": BASE.replace("ann", "bob")})
    assert load_config("rigs/a.yaml", REGISTRY).pools[0].user == "bob"


@pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege")
def test_a_linked_rig_extends_from_where_it_really_is(files):
    files({"fleet/base.yaml": POOL, "fleet/a.yaml": "extends: base.yaml"})
    Path("hashrig.yaml").symlink_to("fleet/a.yaml")
    assert load_config("hashrig.yaml", REGISTRY).pools[0].user == "ann"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pools: [{name: main, user: bob}]", "rig.yaml:2: pools: replaces the inherited pools"),
        ("pools+: [{name: mian, user: bob}]", "pools+[0]: no inherited entry has the name 'mian'; did you"),
        ("pools+: [{user: bob}]", "rig.yaml:2: pools+[0]: needs the name of the inherited entry"),
        ("devices+: [{select: 3, remove: true}]", "devices+[0]: no inherited entry has the select '3'"),
        ("pools+: [{name: main, remove: maybe}]", "remove takes true or false"),
        ("devices: [{select: 0, remove: true}]", "it removes an inherited entry under pools+"),
        ("heat+: {pause_above: 70}", "rig.yaml:2: heat+: only a list takes a '+'"),
        ("heat: {pause_above: 50}", "base.yaml:6: heat.resume_below: must be lower than pause_above (50)"),
        ("pools+: [{name: backup, timeout: soon}]", "rig.yaml:2: pools[1].timeout: expected a time"),
        ("extend: a.yaml", "rig.yaml:2: extend: unknown key; did you mean 'extends'?"),
        ("devices+: [" + "0, " * 1000 + "]", "may not grow past 1000 entries"),
    ],
    ids=lambda text: text[:30],
)
def test_mistakes_name_the_file_that_made_them(files, text, expected):
    files({"base.yaml": BASE, "rig.yaml": "extends: base.yaml\n" + text})
    assert expected in refused("rig.yaml")


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ({"0": "extends: c", "c": "extends: b", "b": "\nextends: c"}, "b:2: extends: a cycle: b -> c -> b"),
        ({"0": "extends: ./0"}, "0:1: extends: a cycle: 0 -> 0"),
        ({"0": "extends:\n  - a\n  - b", "a": ""}, "0:3: extends: there is no file b"),
        ({"0": "extends: {a: b}"}, "0:1: extends: expected the name of a file"),
        ({"0": "extends: ${HOME}/a"}, "0:1: extends: takes no ${...}"),
        ({"0": "extends: a\nversion: 1", "a": "version: 2"}, "a:1: version: must be 1"),
        ({"0": "extends: a", "a": "- a"}, "a:1: expected a section"),
        ({str(n): f"extends: {n + 1}" for n in range(20)}, f"more than {MAX_LEVELS} deep"),
        (
            {"0": f"extends: {[*range(1, 65)]}"} | {str(n): "" for n in range(1, 65)},
            f"more than {MAX_FILES} files",
        ),
    ],
)
def test_bad_extends(files, texts, expected):
    files(texts)
    assert expected in refused("0")


def test_file_names_start_at_the_file_that_wrote_them_also_once_flattened(files, tmp_path, monkeypatch):
    monkeypatch.setenv("PROXY_PASSWORD", "p@ss")
    base = """\
        pools:
          - {name: a, url: "ssl://ann:hunter2@a.invalid:1", algorithm: groestl, tls_ca_file: keys/ca.pem}
          - {url: "b.invalid:1", algorithm: groestl, user: "$${x}.${rig}", password: "${file:keys/${rig}}"}
        api: {token: "${OVERRIDDEN}"}
        """
    rig = 'extends: ../base.yaml\nrig: a\napi: {token: hunter2}\npools+: {name: a, proxy: "http://u:${PROXY_PASSWORD}@c:1"}'
    files({"base.yaml": base, "rigs/a.yaml": rig, "keys/ca.pem": "", "keys/a": "from a file"})
    config, flat = load_config("rigs/a.yaml", REGISTRY), flatten(Path("rigs/a.yaml"))
    assert config.pools[0].tls_ca_file == tmp_path.resolve() / "keys" / "ca.pem"
    assert (flat.variables, flat.secret_files) == (("PROXY_PASSWORD",), (Path("keys/a"),))
    assert (flat.layers, flat.files) == ((Path("base.yaml"), Path("rigs/a.yaml")), (Path("keys/ca.pem"),))
    assert flat.safe_values["pools"][1]["password"] == "${file:../keys/${rig}}"
    assert "hunter2" not in str(flat.safe_values)
    files({"rigs/flat.yaml": to_yaml(flat.values)})
    again = load_config("rigs/flat.yaml", REGISTRY)
    assert (again.pools[1], again.api, again.pools[0].proxy) == (
        config.pools[1],
        config.api,
        config.pools[0].proxy,
    )
    assert again.pools[0].tls_ca_file.resolve() == config.pools[0].tls_ca_file


def test_explain_follows_short_forms_to_their_lines(over_base):
    config = over_base(
        "pools+:\n  - url: bob:pw@new.invalid:3\n    algorithm: groestl\n"
        "algorithms:\n  ETHASH:\n    dataset: small\nmining:\n  batch_time:\nprofit: {interval: 2m}\n"
    )
    origins = {line.path: str(line.origin) for line in value_origins(config, REGISTRY)}
    expected = {
        ("pools", 0, "timeout"): "base.yaml:2",
        ("pools", 1, "timeout"): "None",
        ("pools", 1, "password"): "None",
        ("pools", 2, "password"): "rig.yaml:3",
        ("pools", 2, "name"): "None",
        ("devices", 0, "tuning", "groestl", "work_group"): "base.yaml:5",
        ("algorithms", "ethash", "dataset"): "rig.yaml:7",
        ("mining", "batch_time"): "None",
        ("api", "hosts", 0): "base.yaml:7",
        ("profit", "feeds", 0, "kind"): "base.yaml:8",
        ("profit", "feeds", 0, "interval"): "rig.yaml:10",
        ("profit", "feeds", 0, "timeout"): "None",
        ("profit", "btc_price", "fixed"): "base.yaml:8",
        ("profit", "electricity", "07:00"): "base.yaml:8",
    }
    assert {path: origins[path] for path in expected} == expected


_KEYS = st.sampled_from("abc")
_LEAVES = st.sampled_from(["1", "2", ["3"], Blank(""), Blank("null")])
_TREES = st.dictionaries(_KEYS, _LEAVES | st.dictionaries(_KEYS, _LEAVES))


def _applies(tree):
    """The values that count, by their path."""
    found = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            found |= {(key, *path): leaf for path, leaf in _applies(value).items()}
        elif not isinstance(value, Blank):
            found[key,] = value
    return found


@settings(max_examples=60)
@given(_TREES, _TREES)
def test_each_value_is_the_last_layers_that_speaks_of_it(below, above):
    def spoken_of(path):
        value = above.get(path[0], Blank(""))
        if isinstance(value, dict):
            return len(path) == 1 or value.get(path[1], "") != ""
        return value != ""

    inherited, faults = Node.of(below), []
    before = copy.deepcopy(inherited)
    once = merge(inherited, Node.of(above), faults)
    kept = {path: value for path, value in _applies(below).items() if not spoken_of(path)}
    assert _applies(once.plain()) == kept | _applies(above)
    assert _applies(merge(once, Node.of(above), faults).plain()) == _applies(once.plain())
    assert (inherited, faults) == (before, [])


@settings(max_examples=60)
@given(st.lists(st.dictionaries(st.sampled_from("abcd"), st.sampled_from(["1", "2", None])), max_size=4))
def test_amended_pools_keep_their_order_and_their_other_keys(layers):
    root, faults, expected = Node({}), [], {}
    for number, layer in enumerate(layers):
        entries = []
        for name, user in layer.items():
            if user:
                entries.append(
                    {"name": name, "user": user} | ({} if name in expected else {"url": str(number)})
                )
                expected[name] = expected.get(name, {}) | entries[-1]
            elif expected.pop(name, None):
                entries.append({"name": name, "remove": "true"})
        root = merge(root, Node.of({"pools+": entries}), faults)
    assert (root.plain().get("pools", []), faults) == (list(expected.values()), [])
