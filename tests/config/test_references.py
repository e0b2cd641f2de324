import contextlib
import socket
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hashrig.config import ConfigError, load_config
from hashrig.config.document import Node
from hashrig.config.loading import validate
from hashrig.config.provenance import shown_values, value_origins
from hashrig.config.references import Filler
from tests.config.conftest import POOL, REGISTRY, refused

AWKWARD = [
    "pa$$word",
    "#1: 'a' \"b\"",
    "007",
    "null",
    "${HOME}",
    "$${x}",
    "[a, b",
    " spaced ",
    "Zoë\\n%41@/`",
]


@pytest.mark.parametrize("secret", AWKWARD)
def test_a_secret_arrives_as_it_is(files, monkeypatch, secret):
    monkeypatch.setenv("SECRET", secret)
    rig = """\
        pools:
          - url: a.invalid:1
            algorithm: groestl
            user: ann
            password: ${SECRET}
            proxy: socks5://ann:${SECRET}@proxy.invalid:1
          - {url: "a.invalid:1", algorithm: groestl, user: ann, password: "${file:secret}"}
          - {url: "stratum+tcp://ann:${SECRET}@a.invalid:1", algorithm: groestl}
        """
    files({"rig.yaml": rig, "secret": f"{secret}\n".encode()})
    pools = load_config("rig.yaml", REGISTRY).pools
    assert [pool.password.get_secret_value() for pool in pools] == [secret] * 3
    assert unquote(urlsplit(pools[0].proxy.get_secret_value()).password) == secret


@pytest.mark.parametrize(
    "saved", [b"s3", b"s3\r\n", b"\ns3\n \n", "s3\r\n".encode("utf-8-sig"), "s3\r\n".encode("utf-16")]
)
def test_secret_files_as_people_save_them(files, monkeypatch, saved):
    monkeypatch.setenv("KEYS", "keys")
    files({"a/rig.yaml": POOL + "    password: ${file:${KEYS}/${rig}}\nrig: r1", "a/keys/r1": saved})
    assert load_config("a/rig.yaml", REGISTRY).pools[0].password.get_secret_value() == "s3"


def test_the_rigs_name_and_numbers_can_be_filled_in(load, monkeypatch):
    monkeypatch.setenv("N", "70")
    text = POOL.replace("ann", "$5.${rig}") + "heat:\n  pause_above: ${N}\n"
    assert load(text).pools[0].user == f"$5.{socket.gethostname()}"
    config = load(text + "rig: r${N}")
    assert (config.pools[0].user, config.heat.pause_above) == ("$5.r70", 70)


def test_every_missing_variable_is_named_beside_the_other_mistakes(refusal):
    names = [f"NOT_SET_{n}" for n in range(25)]
    pools = "".join(f'  - {{url: "${{{name}}}", algorithm: groestl, user: a}}\n' for name in names)
    lines = refusal(f"{POOL}    timeot: 1\n{pools}heat:\n  pause_above: ${{file:none}}").split("\n")
    assert "unknown key" in lines[0]
    assert [line.split()[-4] for line in lines[1:-1]] == names
    assert lines[-1].startswith("rig.yaml:32: heat.pause_above: the file ")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("    name: ${EMPTY}", "rig.yaml:5: pools[0].name: the variable EMPTY is empty"),
        ("    name: ${RIG}", "is not set; the rig's name is ${rig}"),
        ("    password: a${hunter2", "write '$${' for the characters themselves"),
        ("    password: ${A:-hunter2}", "'${' starts ${NAME}, ${file:PATH} or ${rig}"),
        ("    password: ${file:lines}", "the file lines must hold one line"),
        ("    password: ${file:long}", "the file long holds more than 4096 characters"),
        ("    password: ${file:latin}", "the file latin cannot be read: it is not one line of UTF-8"),
        ("    password: ${file:empty}", "the file empty is empty"),
        ("    password: ${file:.}", "the file . cannot be read"),
        ("rig: a${rig}", "rig: cannot hold ${rig}"),
        ("api: {token: ${SECRET}}", "a reference needs quotes"),
        ("    dialect: ${SECRET}", "unknown dialect '${SECRET}'"),
        ("    dialect: ${file:wide}", "unknown dialect '${file:wide}"),
        ("    timeout: ${SECRET}", "pools[0].timeout: expected a time"),
        ("devices:\n  - select: 0\n    kernel: ${SECRET}", "${SECRET}: No such file"),
        ("devices:\n  - select: 0\n    tuning:\n      path: ${SECRET}", "rig.yaml:8: devices[0].tuning.path"),
        ("profit:\n  feeds: ${SECRET}", "unknown feed '${SECRET}'"),
        ("  - {url: '${SECRET}://a:1', algorithm: groestl}", "unknown scheme '${SECRET}'"),
    ],
)
def test_mistakes_are_named_and_show_no_secret(files, monkeypatch, line, expected):
    monkeypatch.setenv("SECRET", "Hunter2")
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.delenv("RIG", raising=False)
    secrets = {
        "lines": "hunter2\nb",
        "long": "hunter2" * 999,
        "wide": "hunter2" * 99,
        "latin": b"hunter2\xe9",
    }
    files({"rig.yaml": POOL + line, "empty": b"\n", **secrets})
    message = refused("rig.yaml")
    assert expected in message
    assert "hunter2" not in message.lower()


def test_nothing_shown_holds_a_secret(files, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    rig = """\
        pools:
          - {url: "a.invalid:1", algorithm: groestl, user: "${file:secret}", password: "${SECRET}"}
          - {url: "https://ann:${SECRET}@a.invalid/${SECRET}", algorithm: groestl, proxy: "http://a:${SECRET}@b:1"}
        api: {token: "${SECRET}"}
        profit: {feeds: [{kind: yiimp, url: "http://a.invalid/?key=${SECRET}"}]}
        """
    files({"rig.yaml": rig, "secret": "hunter2"})
    config = load_config("rig.yaml", REGISTRY)
    assert config.pools[0].user == "hunter2"
    assert "hunter2" not in repr(
        [config, config.source, shown_values(config, REGISTRY), value_origins(config, REGISTRY)]
    )


_TEXT = st.text("${}a:#'\\ %@/", max_size=12)


@settings(max_examples=60)
@given(_TEXT, _TEXT, _TEXT)
def test_escaped_text_and_what_is_filled_in_are_never_read_again(before, secret, after):
    written = f"{before.replace('${', '$${')}-${{SECRET}}{after.replace('${', '$${')}"
    filler = Filler(Node.of({"password": written}), {"SECRET": secret})
    assert (filler.root.plain(), filler.faults) == ({"password": f"{before}-{secret}{after}"}, [])


@settings(max_examples=60)
@given(
    st.sampled_from(["url", "user", "timeout", "proxy", "reconnect_hosts"]),
    st.lists(st.sampled_from(["${", "$", "}", "file:", "rig", "A", "B", ":", "@", "\0", "~x"]), max_size=8),
)
def test_any_text_is_filled_in_or_refused(key, pieces):
    pool = {"url": "a.invalid:1", "algorithm": "groestl", "user": "ann", key: "".join(pieces)}
    filler = Filler(Node.of({"pools": [pool]}), {"A": "1"})
    assert bool(filler.unknown) == bool(filler.faults)
    with contextlib.suppress(ConfigError):
        assert validate(filler.root, REGISTRY).pools
