import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.config import ConfigError, config_from_values
from hashrig.config.importers.sgminer import import_config
from tests.config.conftest import REGISTRY

SAMPLE = Path(__file__).with_name("sgminer.json")
POOL = {"url": "pool.invalid:3333", "user": "ann", "pass": "x"}


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    file = tmp_path_factory.mktemp("import") / "miner.conf"

    def imported(document, algorithm=None):
        file.write_text(document if isinstance(document, str) else json.dumps(document), encoding="utf-8")
        return import_config(file, REGISTRY, algorithm)

    return imported


def test_an_sgminer_config_is_carried_and_the_rest_is_listed():
    found = import_config(SAMPLE, REGISTRY)
    config = config_from_values(found.values, REGISTRY)
    assert [(p.name, p.algorithm, p.user, p.password.get_secret_value()) for p in config.pools] == [
        ("one.invalid:3333", "neoscrypt", "010", "hunter2"),
        ("backup", "groestl", "0x00ab.rig", "pa:ss"),
    ]
    assert config.pools[0].extranonce_subscribe
    assert config.pools[1].proxy.get_secret_value() == "socks5://127.0.0.1:9050"
    assert found.values["devices"] == [
        {"select": 0},
        {"select": 2},
        {"select": 0, "intensity": 18},
        {"select": 2, "intensity": 20},
        {"select": "all", "worksize": 128},
    ]
    assert config.heat.pause_above == 80
    assert [line.partition(":")[0] for line in found.left_out] == [
        "pools[2]",
        "pools[3]",
        "pools[1].description",
        "profiles[0].gpu-engine",
        "gpu-fan",
        "api-listen",
    ]
    assert "unknown algorithm 'x11'" in found.left_out[0]
    assert "hunter2" not in str(found.left_out + found.notes)


@pytest.mark.parametrize(
    ("keys", "flag", "algorithm", "assumed"),
    [
        ({}, None, "sha256d", True),
        ({}, "GROESTL", "groestl", False),
        ({"kernel": "phatk,diablo"}, None, "sha256d", False),
        ({"kernel": "groestlcoin,groestlcoin"}, None, "groestl", False),
        ({"algorithm": "diamond"}, "groestl", "diamond", False),
        ({"neoscrypt": True}, None, "neoscrypt", False),
    ],
)
def test_where_the_algorithm_comes_from(imported, keys, flag, algorithm, assumed):
    found = imported({"pools": [POOL], **keys}, flag)
    assert (found.values["pools"][0]["algorithm"], bool(found.notes), found.left_out) == (
        algorithm,
        assumed,
        [],
    )


@pytest.mark.parametrize(
    ("in_pool", "at_top", "algorithm"),
    [
        *(({}, {"kernel": name}, "scrypt") for name in ("zuikkis", "ckolivas", "alexkarnew", "psw,bufius")),
        ({}, {"algo": "neoscrypt"}, "neoscrypt"),
        ({"algo": "myr-gr"}, {"algo": "neoscrypt"}, "myr-groestl"),
        ({"pool-algorithm": "groestlcoin"}, {"algorithm": "scrypt", "nfactor": "11"}, "groestl"),
        ({"nfactor": "10"}, {"algorithm": "scrypt", "nfactor": "11"}, "scrypt"),
        ({"algo": None, "coin": "RVN"}, {}, "kawpow"),
        ({"scrypt": True}, {}, "scrypt"),
        ({}, {"kernel": "poclbm", "scrypt": True}, "scrypt"),
        ({}, {"thread-concurrency": "8192"}, "scrypt"),
        ({}, {"thread-concurrency": "0,0", "failover-only": True, "api-listen": True}, "sha256d"),
    ],
)
def test_other_ways_to_name_the_algorithm(imported, in_pool, at_top, algorithm):
    assert imported({"pools": [POOL | in_pool], **at_top}).values["pools"][0]["algorithm"] == algorithm


@pytest.mark.parametrize(
    ("in_pool", "at_top", "reason"),
    [
        ({"algorithm": "scrypt", "nfactor": "11"}, {}, "nfactor 11 makes it another algorithm"),
        ({"pool-nfactor": 11}, {"kernel": "zuikkis"}, "nfactor 11"),
        ({}, {"nfactor": "11"}, "nfactor 11"),
        ({"profile": "n"}, {"profiles": [{"name": "n", "kernel": "psw", "nfactor": "14"}]}, "nfactor 14"),
        ({}, {"algorithm": "nscrypt", "kernel": "zuikkis"}, "several hashes: nscrypt, scrypt"),
        ({}, {"kernel": "zuikkis,darkcoin"}, "several hashes: scrypt, darkcoin"),
        ({}, {"algo": "scrypt:2048"}, "unknown algorithm 'scrypt:2048'"),
        ({}, {"scrypt": True, "scrypt-vert": True}, "'scrypt-vert' makes it another"),
        ({}, {"kernel": "scrypt", "nfmin": "4"}, "'nfmin' makes it another"),
        ({}, {"kernel": "poclbm", "blake256": True}, "'blake256' may imply another; give --algorithm"),
        ({}, {"threads": 4}, "'threads' may imply another"),
        ({}, {"include": "more.conf"}, "'include' may imply another"),
        ({"profile": "x11"}, {"algorithm": "scrypt"}, "its profile 'x11' is not in this file"),
        ({"coin": "monero"}, {}, "unknown algorithm 'monero'"),
    ],
)
def test_a_pool_that_may_use_another_hash_is_left_out_with_the_reason(imported, in_pool, at_top, reason):
    found = imported({"pools": [POOL | in_pool, POOL | {"algorithm": "groestl"}], **at_top})
    assert [pool["algorithm"] for pool in found.values["pools"]] == ["groestl"]
    assert found.left_out[0].startswith("pools[0]: ")
    assert reason in found.left_out[0]


def test_ccminers_single_pool_and_a_tls_switch(imported):
    found = imported(POOL | {"algo": "neoscrypt", "url": "stratum+tcp://pool.invalid:1", "tls": True})
    (pool,) = found.values["pools"]
    assert (pool["url"], pool["algorithm"], found.left_out) == (
        "stratum+ssl://pool.invalid:1",
        "neoscrypt",
        [],
    )


def test_cgminer_solo_and_quota(imported):
    found = imported({"pools": [{**POOL, "url": None, "quota": "2;http://node:8332"}], "btc-address": "1abc"})
    assert config_from_values(found.values, REGISTRY).pools[0].dialect == "getblocktemplate"
    assert "pools[0].quota: pools are used in order of priority" in found.left_out


def test_card_settings_that_cannot_be_carried_are_listed(imported):
    pools = [{**POOL, "worksize": 64}, {**POOL, "worksize": 128}]
    found = imported({"pools": pools, "intensity": "20", "xintensity": 4, "thread-concurrency": "many"})
    assert found.values["devices"] == [{"select": "all", "xintensity": 4}]
    assert [line.partition(":")[0] for line in found.left_out] == [
        "intensity",
        "worksize",
        "thread-concurrency",
    ]


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ('{\n"pools": [\n{"pass": hunter2}]}', r"miner.conf:3: not valid JSON"),
        (" ", "the file is empty"),
        ("[]", "expected a JSON object"),
        ("[" * 100_000, "nested too deeply"),
        ({"pools": ["a"]}, "must be a list"),
        ({"pools": [POOL], "kernel": "x11"}, "no pool could be imported\n.*unknown algorithm 'x11'"),
    ],
    ids=range(6),
)
def test_files_that_give_nothing(imported, document, expected):
    with pytest.raises(ConfigError, match=expected):
        imported(document)


_KEYS = (
    "url user pass userpass quota profile profiles priority kernel intensity worksize device temp-cutoff name"
)
_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 99)
    | st.sampled_from(["", "d", "1,2", "0-3", "²", "h:1", "a:b"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS.split()), inner, max_size=2)
    ),
    max_leaves=4,
)
_OBJECTS = st.dictionaries(st.sampled_from(_KEYS.split()), _VALUES, max_size=3)


@given(_OBJECTS, _OBJECTS)
def test_whatever_is_imported_is_a_valid_config(imported, in_pool, at_top):
    values = {"pools": [{"url": "h:1", "user": "ann", "algorithm": "groestl"}]}
    with contextlib.suppress(ConfigError):
        values = imported({"pools": [POOL | in_pool], **at_top}).values
    assert config_from_values(values, REGISTRY).pools


def test_the_lookup_gap_goes_to_scrypt_alone(imported):
    pools = [POOL | {"algorithm": "scrypt"}, POOL | {"algorithm": "groestl"}]
    found = imported({"pools": pools, "lookup-gap": "2,3,999", "intensity": "13,13"})
    assert found.values["devices"] == [
        {"select": "all", "intensity": 13},
        {"select": 0, "tuning": {"scrypt": {"lookup_gap": 2}}},
        {"select": 1, "tuning": {"scrypt": {"lookup_gap": 3}}},
    ]
    assert [line.split(":")[0] for line in found.left_out] == ["lookup-gap"]
    found = imported({"pools": pools[1:], "lookup-gap": "2"})
    assert (found.left_out, "devices" in found.values) == (["lookup-gap: only scrypt has one here"], False)
