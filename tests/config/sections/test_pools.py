import pickle
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.config import ConfigError, config_from_values
from hashrig.config.address import parse_url
from tests.config.conftest import POOL, REGISTRY


def pool(url, algorithm="ethash", **keys):
    return config_from_values({"pools": [{"url": url, "algorithm": algorithm, **keys}]}, REGISTRY).pools[0]


@pytest.mark.parametrize(
    ("scheme", "dialect", "tls"),
    [
        ("", None, False),
        ("stratum://", None, False),
        ("stratums://", None, True),
        ("stratumss://", None, True),
        *(
            (f"{mode}+{transport}://", dialect, transport != "tcp")
            for mode, dialect in [
                ("stratum", None),
                ("stratum1", "ethproxy"),
                ("stratum2", "ethstratum1"),
                ("STRATUM3", "ethstratum2"),
            ]
            for transport in ("tcp", "tls", "tls12", "ssl")
        ),
    ],
)
def test_stratum_schemes(scheme, dialect, tls):
    found = pool(f"{scheme}ann@host:9999")
    assert (found.dialect, found.address.tls, found.address.http) == (dialect, tls, False)
    assert (found.name, found.user, found.password.get_secret_value()) == ("host:9999", "ann", "x")


@pytest.mark.parametrize(
    ("url", "address", "user", "password"),
    [
        (
            "stratum1+tcp://W.rig@host:9999/ann@mail.invalid",
            "stratum1+tcp://host:9999",
            "W.rig/ann@mail.invalid",
            None,
        ),
        ("stratum://W:pw@host:1/ann%40mail.invalid", "stratum://host:1", "W/ann@mail.invalid", "pw"),
        ("ann@mail.invalid:p@ss/w:rd@Host:1/", "stratum+tcp://host:1", "ann@mail.invalid", "p@ss/w:rd"),
        ("ann:123/x@host:1", "stratum+tcp://host:1", "ann", "123/x"),
        ("acct.12.rig1/x:@host:1", "stratum+tcp://host:1", "acct.12.rig1/x", ""),
        ("`acct.12`.rig%2e1:a+b#c@host:1", "stratum+tcp://host:1", "acct.12.rig.1", "a+b#c"),
        ("ann@[2001:DB8:0::1]:3333", "stratum+tcp://[2001:db8::1]:3333", "ann", None),
        (" bücher.invalid:1 ", "stratum+tcp://xn--bcher-kva.invalid:1", None, None),
        ("http://rpc:pw@[::1]:8332/wallet/a", "http://[::1]:8332/wallet/a", "rpc", "pw"),
        (
            "HTTPS://node.invalid/W/ann@mail.invalid",
            "https://node.invalid:443/W/ann@mail.invalid",
            None,
            None,
        ),
        ("getwork://node", "getwork://node:80", None, None),
    ],
)
def test_logins_and_hosts(url, address, user, password):
    found = parse_url(url)
    assert (str(found.address), found.user, found.password) == (address, user, password)


@pytest.mark.parametrize(
    ("url", "keys", "expected"),
    [
        (
            "stratum+tpc://ann:hunter2@host:1",
            {},
            "url: unknown scheme 'stratum+tpc'; did you mean 'stratum+tcp'",
        ),
        ("ann:hunter2@host", {}, "url: the port is missing"),
        ("ann:hunter2@host:70000", {}, "url: the port must be from 1 to 65535"),
        ("ann:hunter2@::1:3333", {}, "IPv6 address in [brackets]"),
        ("ann:hunter2@ho st:1", {}, "url: the host is not"),
        ("ann:hunter2@:1", {}, "url: the host is not"),
        ("stratum+tcp://ann:hunter2", {}, "url: expected host:port"),
        ("ann:hunter2%ff@host:1", {}, "not UTF-8"),
        ("ann:hunter2@host:1/" + "a" * 3000, {}, "longer than 2048"),
        ("ann:hunter2@host:1", {"password": "x"}, "password: the url gives another password"),
        ("stratum1+tcp://ann@host:1", {"dialect": "ethstratum1"}, "dialect: the url gives another dialect"),
        ("stratum2+tcp://ann@host:1", {"algorithm": "sha256d"}, "there is no Stratum V2"),
        ("ann@host:1", {"dialect": "ethproxi"}, "did you mean 'ethproxy'"),
        ("ann@host:1", {"dialect": "stratum"}, "stratum cannot carry ethash"),
        ("ann@host:1", {"dialect": "eth-getwork"}, "needs an http:// url"),
        ("ann@host:1", {"tls_fingerprint": "ab" * 32}, "tls_fingerprint: needs a TLS url"),
        ("ssl://ann@host:1", {"tls_fingerprint": "ab" * 20}, "64 hex digits"),
        ("ssl://ann@host:1", {"tls_ca_file": "absent.pem"}, "tls_ca_file: cannot read"),
        ("ann@host:1", {"payout_address": "a"}, "payout_address: is for a node's"),
        ("http://host:1", {"payout_address": "a"}, "getblocktemplate cannot carry ethash"),
        ("http://host:1", {"dialect": "getblocktemplate"}, "needs a payout_address"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_refusals_name_the_cause_and_never_the_password(url, keys, expected):
    with pytest.raises(ConfigError) as caught:
        pool(url, **keys)
    assert expected in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_a_payout_address_means_solo_and_files_start_at_the_config(load, tmp_path):
    text = (
        "pools: [{url: 'http://node:8332', algorithm: sha256d, payout_address: 1abc, cookie_file: .cookie}]"
    )
    solo = load(text).pools[0]
    assert (solo.dialect, solo.cookie_file) == ("getblocktemplate", tmp_path / ".cookie")
    assert pool("http://node:8332", "sha256d").dialect is None


def test_other_keys(load):
    found = load(
        POOL.replace("pool.invalid:3333", "stratum+ssl://pool.invalid:3333/#xnsub")
        + f"    tls_fingerprint: sha256 Fingerprint={':'.join(['AB'] * 32)}\n"
        "    reconnect_hosts: Other.invalid\n    version_rolling: no\n    coinbase_hash: SHA256\n"
        "    dialect: Stratum\n    difficulty_multiplier: 1e3\n    password:\n"
    ).pools[0]
    assert (found.extranonce_subscribe, found.version_rolling, found.dialect) == (True, False, "stratum")
    assert (found.tls_fingerprint, found.reconnect_hosts) == ("ab" * 32, ("other.invalid",))
    assert (found.coinbase_hash, found.difficulty_multiplier) == ("sha256", 1000)
    assert found.password.get_secret_value() == ""


def test_secrets_stay_out_of_reprs_and_survive_pickling(load):
    config = load(POOL.replace("pool.i", "ann:hunter2@pool.i") + "    proxy: socks5://bob:hunter2@proxy:1\n")
    assert "hunter2" not in f"{config} {config!r} {config.source!r} {config.model_dump_json()}"
    assert pickle.loads(pickle.dumps(config)) == config
    assert config.pools[0].proxy.get_secret_value() == "socks5://bob:hunter2@proxy:1"


_LOGIN = st.text(st.characters(exclude_categories=("Cs",)), min_size=1, max_size=20)


@given(_LOGIN, _LOGIN, st.ip_addresses(), st.integers(1, 65535))
def test_an_escaped_login_comes_back(user, password, ip, port):
    host = f"[{ip}]" if ip.version == 6 else ip
    found = parse_url(f"stratum://{quote(user, safe='@/')}:{quote(password, safe='@/:')}@{host}:{port}")
    assert (found.user, found.password, found.address.host, found.address.port) == (
        user,
        password,
        str(ip),
        port,
    )
    assert parse_url(str(found.address)).address == found.address


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((typed, "user") for typed in ("walet", "Wallet", "wallett", "usrname", "logn", "wallet-address")),
        *(
            ("pas", "password"),
            ("pwd", "password"),
            ("alg", "algorithm"),
            ("adress", "url"),
            ("sever", "url"),
        ),
        ("dialet", "dialect"),
    ],
)
def test_a_misspelling_of_another_miners_key_leads_to_ours(refusal, typed, meant):
    assert refusal(f"{POOL}    {typed}: a\n").endswith(f"did you mean '{meant}'?")


def test_a_wallet_at_the_left_margin_leads_to_the_pool(refusal):
    assert refusal(f"{POOL}wallet: a\n").endswith("write 'user' under pools")
