import codecs
import contextlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.config import ConfigError, config_from_values, load_config
from hashrig.config.loading import validate
from hashrig.config.reading import MAX_FILE_BYTES, parse_yaml
from hashrig.config.writing import to_yaml
from tests.config.conftest import POOL, REGISTRY

LOOKALIKES = "0x00ab00cd 010 no 0000:01:00.0 1e3 1_000 2024-01-02 null ~ .inf ann@mail.invalid acct.12.rig1/x a#b c=BTC,d=8 Zoë"  # noqa: E501


@pytest.mark.parametrize("text", LOOKALIKES.split())
def test_text_stays_text(load, text):
    pool = load(POOL.replace("ann", text) + f"    password: {text}\n").pools[0]
    assert (pool.user, pool.password.get_secret_value()) == (text, text)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: text.encode("utf-16-le"),
        lambda text: f"---\n{text}...\n".encode(),
        lambda text: f"---\n{text}---\n".encode(),
        lambda text: text.replace(": ", ":\t").replace("\n", " \t\n").encode(),
        lambda text: text.replace("groestl", "GROESTL").replace("pool.i", "Stratum+TCP://Pool.I").encode(),
        lambda text: text.replace("  - ", "    ").encode(),
        lambda text: f"{text}devices:\nheat:\nmining: ~\nalgorithms: null\n".encode(),
    ],
)
def test_files_as_people_save_them_mean_the_same(load, save):
    text = POOL.replace("ann", "Zoë")
    assert load(save(text)) == load(text)


def test_anchors_share_keys_and_keep_their_lines(load):
    config = load(
        """\
        pools:
          - &first
            url: one.invalid:1
            algorithm: groestl
            user: ann
          - <<: *first
            url: two.invalid:2
        """
    )
    assert [(pool.name, pool.user) for pool in config.pools] == [
        ("one.invalid:1", "ann"),
        ("two.invalid:2", "ann"),
    ]
    assert [config.source.origin_of(("pools", 1, key)).line for key in ("user", "url")] == [5, 7]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "rig.yaml:1: pools: is missing"),
        ("pools: []", "rig.yaml:1: pools: needs at least one pool"),
        ("- a", "rig.yaml:1: expected a section"),
        (POOL + "    timeot: 5", "rig.yaml:5: pools[0].timeot: unknown key; did you mean 'timeout'?"),
        (POOL + "    pass: x", "rig.yaml:5: pools[0].pass: unknown key; did you mean 'password'?"),
        (POOL + "timeout: 5", "rig.yaml:5: timeout: unknown key here; it belongs under pools"),
        (POOL + "    user: bob", "rig.yaml:5: duplicate key 'user' (first at rig.yaml:4)"),
        (POOL + POOL, "rig.yaml:5: duplicate key 'pools'"),
        (POOL + "---\n" + POOL, "rig.yaml:6: a second document"),
        (POOL.replace("url: ", "url:\xa0"), "rig.yaml:2: not valid YAML: a no-break"),
        (f"```yaml\n{POOL}```", "rig.yaml:1: not valid YAML: remove the ``` lines"),
        (POOL + "\ttimeout: 5", "rig.yaml:5: not valid YAML: indent with spaces, not tabs"),
        (POOL + "    timeout:5\nrig: a", "rig.yaml:5: not valid YAML: put a space after the colon"),
        (POOL + "    name: 'open\nrig: a", "rig.yaml:5: not valid YAML"),
        (POOL + "rig: a\x1b[2J", r"rig.yaml:5: remove the control character \x1b"),
        (POOL + 'rig: "a\\e[2J"', "rig.yaml:5: rig: must be one line"),
        ((POOL + "# Zoë").encode("latin-1"), "rig.yaml:5: this is not UTF-8"),
        (POOL + "version: 2\nfuture: 1", "rig.yaml:5: version: must be 1"),
        (
            POOL.replace("groestl", "grostl"),
            "rig.yaml:3: pools[0].algorithm: unknown algorithm 'grostl'; did",
        ),
        (POOL.replace("    user: ann\n", ""), "rig.yaml:2: pools[0].user: is missing"),
        (POOL.replace("ann", "{wallet}"), "rig.yaml:4: pools[0].user: expected one value"),
        (POOL + "    timeout: soon", "rig.yaml:5: pools[0].timeout: expected a time"),
        (POOL + "    suggest_difficulty: 1,5", "'.' as the decimal point"),
        (POOL + "    difficulty_multiplier: nan", "rig.yaml:5: pools[0].difficulty_multiplier: must be"),
        (
            POOL + "mining:\n  batch_time: 15",
            "rig.yaml:6: mining.batch_time: must be from 1ms to 2s; a number",
        ),
        (POOL + "heat: {pause_above: 70, resume_below: 75}", "heat.resume_below: must be lower"),
        (
            POOL + "algorithms:\n  ethash:\n    datset: small",
            "rig.yaml:7: algorithms.ethash.datset: unknown key; did",
        ),
        (
            POOL + "algorithms:\n  ethash:\n    dataset: huge",
            "rig.yaml:7: algorithms.ethash.dataset: must be",
        ),
        (POOL + "algorithms:\n  groestl: {a: 1}", "rig.yaml:6: algorithms.groestl: groestl has no settings"),
        (b"#" * (MAX_FILE_BYTES + 1), "may not be larger than 1 MiB"),
        ("a: " + "[" * 30 + "]" * 30, "nested more than 20 levels"),
        ("a: " + "[" * 5000, "nest"),
        ("a0: &a0 []\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(99)), "nested more than"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(9)),
            "20000 values",
        ),
    ],
    ids=lambda value: value[-40:] if isinstance(value, str) else "bytes",
)
def test_mistakes_are_named(refusal, text, expected):
    assert expected in refusal(text)


def test_a_misspelt_algorithm_is_blamed_once(refusal):
    message = refusal(POOL.replace("groestl", "grostl") + "devices: [{select: 0, algorithm: groestl}]")
    assert [line.split(": ")[:2] for line in message.split("\n")] == [["rig.yaml:3", "pools[0].algorithm"]]


def test_every_mistake_is_listed_in_file_order(refusal):
    lines = refusal("heat: {pause_above: hot}\n" + POOL + "    timeout: 0\nrigg: a").split("\n")
    assert [line.split(": ")[:2] for line in lines] == [
        ["rig.yaml:1", "heat.pause_above"],
        ["rig.yaml:6", "pools[0].timeout"],
        ["rig.yaml:7", "rigg"],
    ]


@pytest.mark.parametrize(
    "line",
    [
        *(f"password: {mark}hunter2" for mark in "!&*#@%`[{'\""),
        "password: hunter2: x",
        "password: [hunter2]",
        "password:hunter2",
        "password=hunter2: x",
        "pasword: hunter2",
        'password: "hunter2\\n"',
        "proxy: ftp://ann:hunter2@host:1",
        "proxy: socks5://ann:hunter2@host:port",
    ],
)
def test_a_password_that_yaml_would_change_is_refused_and_not_shown(refusal, line):
    message = refusal(f"{POOL}    {line}\n")
    assert message.startswith("rig.yaml:5: ")
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("30", 30), ("30s", 30), ("1.5 S", 1.5), ("250ms", 0.25), ("2 min", 120), ("1m30s", 90)],
)
def test_times(load, text, seconds):
    assert load(f"{POOL}    timeout: {text}").pools[0].timeout == seconds


def test_numbers_are_decimal_and_settings_reach_the_plugin(load):
    config = load(
        POOL + "devices: [{select: 0, intensity: 010}]\nheat: {pause_above: 75 °C}\n"
        "algorithms: {ETHASH: {dataset: small}}"
    )
    assert config.devices[0].intensity == 10
    assert (config.heat.pause_above, config.heat.resume_below) == (75, 65)
    assert config.algorithms == {"ethash": {"dataset": "small"}}


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "absent.yaml", tmp_path):
        with pytest.raises(ConfigError, match="cannot read it"):
            load_config(path, REGISTRY)


@given(st.text(st.characters(exclude_categories=("Cc", "Cs")), min_size=1))
def test_any_login_survives_writing_and_reading(login):
    values = {"pools": [{"url": "pool.invalid:1", "algorithm": "groestl", "user": login, "password": login}]}
    config = validate(parse_yaml(to_yaml(values), Path("rig.yaml")), REGISTRY)
    assert config == config_from_values(values, REGISTRY)
    assert (config.pools[0].user, config.pools[0].password.get_secret_value()) == (login, login)


_PIECES = "\n|  |- |: |[|]|{|}|,|&a |*a|<<|?|'|\"|#|\t|---|0|x|"
_PIECES += "pools|url|devices|select|tuning|algorithms|ethash|heat"


@given(st.booleans(), st.lists(st.sampled_from(_PIECES.split("|")), max_size=25))
def test_any_text_gives_a_config_or_a_config_error(valid_start, pieces):
    with contextlib.suppress(ConfigError):
        assert validate(parse_yaml(POOL * valid_start + "".join(pieces), Path("rig.yaml")), REGISTRY).pools
