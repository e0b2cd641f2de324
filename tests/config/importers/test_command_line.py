import contextlib
import shlex
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.cli.commands.config.importing import import_source, import_words
from hashrig.config import config_from_values
from hashrig.errors import HashrigError
from tests.config.conftest import REGISTRY


def pools(imported):
    """Each pool as one text: URL, algorithm, login and password."""
    found = config_from_values(imported.values, REGISTRY).pools
    return [
        f"{p.address} {p.algorithm} {p.login} {p.password.get_secret_value()}".replace("stratum+tcp://", "")
        for p in found
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--algo ETCHASH --pool a:1 --user W.rig1 --pass y", ["a:1 etchash W.rig1 y"]),
        ("-a kawpow -o stratum+tcp://a:1 -u W -p x -w rig1", ["a:1 kawpow W.rig1 x"]),
        ("-a etchash -o ethproxy+tcp://a:1 -u W -w rig1", ["ethproxy+tcp://a:1 etchash W.rig1 x"]),
        ("-a ethash -P stratum1+tcp://W.rig1@a:1", ["stratum1+tcp://a:1 ethash W.rig1 x"]),
        ("-a ethash -P stratum://W:y@a:1 -w rig1", ["stratum://a:1 ethash W.rig1 y"]),
        ("-a RVN -o a:1 -u W.rig1 -w rig1", ["a:1 kawpow W.rig1 x"]),
        ("--coin ETC --pool a:1 --user W --tls on", ["stratum+ssl://a:1 etchash W x"]),
        ("-c ETC -p a:1 -u W --tls off", ["a:1 etchash W x"]),
        ("-a rvn -w W -p stratum+tcp://a:1 --pool_password y", ["a:1 kawpow W y"]),
        ("--algo kawpow --server a --port 1 --ssl 1 --user W -w 0", ["stratum+ssl://a:1 kawpow W x"]),
        (
            "-coin etc -pool ssl://a:1 -wal W -worker r -pool2 b:2",
            ["ssl://a:1 etchash W.r x", "b:2 etchash W.r x"],
        ),
        ("-k zuikkis -o a:1 -O W:y:z", ["a:1 scrypt W y:z"]),
        ("--algorithm=kawpow --pool=a:1 -uW -pc=RVN -k", ["a:1 kawpow W c=RVN"]),
        ("-akawpow -oa:1 -u W -p -y", ["a:1 kawpow W -y"]),
        ("\u2013algo kawpow \u2013o a:1 '\u2014user\xa0W' -p \u201cy\u201d", ["a:1 kawpow W y"]),
        ("-a rvn -o a:1 -o b:2 -u W -p y", ["a:1 kawpow W y", "b:2 kawpow W y"]),
        ("-a rvn -o a:1 -u W -p y -o b:2", ["a:1 kawpow W y", "b:2 kawpow W y"]),
        ("-a rvn --pool a:1,b:2 -u W", ["a:1 kawpow W x", "b:2 kawpow W x"]),
        ("-a rvn -u V -o a:1 -u W -o b:2", ["a:1 kawpow V x", "b:2 kawpow W x"]),
        (
            "-a rvn -o a:1 -u V -p y --tls -o b:2 -u W -o c:3 -w r",
            ["stratum+ssl://a:1 kawpow V.r y", "b:2 kawpow W.r x", "c:3 kawpow W.r x"],
        ),
    ],
)
def test_the_pools_of_a_line(line, expected):
    assert pools(import_words(shlex.split(line))) == expected


def test_other_settings_are_carried_or_named():
    line = "--disable-cpu -a rvn -o a:1 -u W -d 0 2 --templimit 75 80 -i 20 21 --watchdog exit"
    line += " -x h:9 --logfile f"
    imported = import_words(line.split())
    assert [text.partition(":")[0] for text in imported.left_out] == ["--disable-cpu", "-i", "--watchdog"]
    assert imported.values["pools"][0]["proxy"] == "socks5://h:9"
    assert [imported.values[key] for key in ("devices", "heat", "log")] == [
        [{"select": 0}, {"select": 2}],
        {"pause_above": 75},
        {"file": "f"},
    ]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (
            "--cclk 1500 --mclk 810 --coff 150 --moff -200 --pl 200 --fan 70",
            {
                "all": {
                    "core_clock": 1500,
                    "memory_clock": 810,
                    "core_offset": 150,
                    "memory_offset": -200,
                    "power_limit": 200,
                    "fan": 70,
                }
            },
        ),
        ("--cclk 1500,*,1400", {0: {"core_clock": 1500}, 2: {"core_clock": 1400}}),
        ("--lock-cclock _,X,1400 --cclock 0", {2: {"core_clock": 1400}}),
        ("--mclock +700 0 -50", {0: {"memory_offset": 700}, 2: {"memory_offset": -50}}),
        ("--lock_cclock 800, 900", {0: {"core_clock": 800}, 1: {"core_clock": 900}}),
        ("--pl=170,200 -d 3,1", {3: {"power_limit": 170}, 1: {"power_limit": 200}}),
        ("--fan t:65[85-100],80", {0: {"target_temperature": 65}, 1: {"fan": 80}}),
        ("--tfan 65 --tfan_min 30", {"all": {"target_temperature": 65}}),
    ],
)
def test_clock_flags_become_device_entries(flags, expected):
    values = import_words(f"-a kawpow -o a:1 -u W {flags}".split()).values
    assert {entry["select"]: entry["clocks"] for entry in values["devices"] if "clocks" in entry} == expected
    assert len(config_from_values(values, REGISTRY).devices) == len(expected) + 2 * ("-d" in flags.split())


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--dualpool b:2", "unknown flag --dualpool"),
        ("--passwrd=hunter2", r"unknown flag --passwrd; did you mean --password\?"),
        ("-proxy hunter2", "unknown flag -proxy"),
        ("-p", "-p needs a value"),
        ("-w -p hunter2", "-w needs a value"),
        ("-p my hunter2", "belongs to no flag"),
        ("-u V", "-u is given twice for one pool"),
        ("--coin ETC", "mined with etchash, not kawpow"),
        ("-c config.json", "hashrig config import FILE"),
        ("--cclk 1.500", "--cclk takes whole numbers"),
        ("--fan tm:90", "--fan takes percentages or t:DEGREES"),
        ("--fan 70 --tfan 65", "--tfan sets what an earlier flag has set"),
        ("--pl 100,200,300 -d 0,1", "--pl has 3 values, but only 2 cards are chosen"),
        ("-d NVIDIA", "the cards' numbers"),
        ("-o W:hunter2@b", "--pool: the port is missing"),
        ("-q " * 2000, "more than 2000 words"),
    ],
    ids=lambda value: value[:20],
)
def test_a_line_that_is_unclear_is_refused_without_its_password(more, message):
    with pytest.raises(HashrigError, match=message) as caught:
        import_words(f"-a kawpow -o a:1 -u W {more}".split())
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "t-rex.exe -a kawpow -o a:1 -u W -w %COMPUTERNAME%\r\npause\r\n",
        '@echo off\r\nrem x -o b:2\r\nset "POOL=a:1"\r\nset W1=W.%COMPUTERNAME%\r\n:go\r\n'
        '"C:\\My miners\\lol.exe" --algo kawpow ^\r\n --pool %POOL% --user %W1% %*\r\ngoto go',
        '#!/bin/sh\nPOOL=a:1\ncd "$(dirname "$0")"\n'
        './miner -a kawpow \\\n -o $POOL -u "W.$(hostname)" "$@" > log',
        '"C:\\miner.exe" \u2013algo kawpow -o\xa0a:1 -u \u201cW.${HOSTNAME}\u201d && pause',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_start_script(tmp_path, text, encoding):
    (tmp_path / "start").write_bytes(text.encode(encoding))
    assert pools(import_source(str(tmp_path / "start"), None)) == [f"a:1 kawpow W.{socket.gethostname()} x"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m -a rvn -o a:1 -u %WALLET%", "the variable %WALLET% is not set"),
        ("m -a rvn -o a:1 -u W\nm -a rvn -o b:2 -u W", "2 lines start a miner"),
        ("m -a rvn -o a:1 -u 'W", "never closed"),
        ("m -o a:1 -u W", "give --algorithm"),
    ],
)
def test_a_script_that_is_unclear_is_refused(text, message):
    with pytest.raises(HashrigError, match=message):
        import_source(text, None)


_WORDS = "-a -o -u -p -w -c -k -d -n -O -i --tls --log-file -- - = rvn a:1 b 0 ² on , -p= --pool=b:2 W@c:3"


@given(st.lists(st.sampled_from([*_WORDS.split(), ""]), max_size=6))
def test_any_line_gives_a_valid_config_or_a_message(words):
    values = {"pools": [{"url": "a:1", "algorithm": "kawpow", "user": "W"}]}
    with contextlib.suppress(HashrigError):
        values = import_words(["-a", "rvn", "-o", "a:1", "-u", "W", *words]).values
    assert config_from_values(values, REGISTRY).pools[0].address.host == "a"
