"""Whatever one rig's file or address does, it is one row, and the others are still asked."""

import asyncio
import gzip
import json
import socket
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.config.fleet import read_rigs
from hashrig.monitor.fleet.answer import NoStatus, read_answer
from hashrig.monitor.fleet.client import Client
from hashrig.monitor.fleet.survey import survey
from tests.mining.rig import DEADLINE, until
from tests.monitor.fleet.simulated import TOKEN, hang, http, status_of

NOT_A_STATUS = "the answer is not a hashrig status"


async def ask(fleet, timeout=DEADLINE):
    async with Client(timeout) as client:
        report = await survey(read_rigs(fleet.folder), client)
    assert TOKEN not in json.dumps(report.document(), allow_nan=False)
    return {row.rig: (row.state, " ".join(row.problems)) for row in report.rows}


async def flood(_reader, writer):
    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
    while True:
        writer.write(b" " * 65536)
        await writer.drain()


async def trickle(_reader, writer):
    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
    while True:
        writer.write(b" ")
        await writer.drain()
        await asyncio.sleep(0.01)


async def test_each_bad_answer_is_a_row_that_says_so(fleet):
    elsewhere = await fleet.serve("elsewhere", http(status_of("redirect")))
    cases = {
        "refused-token": (http('{"error": "wrong"}', 401), "it refused the token"),
        "unknown-name": (http("", 421), "add the name to api.hosts"),
        "busy": (http('{"error": "too busy"}', 503), "HTTP 503: too busy"),
        "redirect": (http("", 307, f"Location: http://127.0.0.1:{elsewhere}/"), "it redirects (HTTP 307)"),
        "twin": (http(status_of("other")), "another rig answers here, 'other'"),
        "page": (http("<html>router</html>"), NOT_A_STATUS),
        "binary": (http(bytes(range(256))), NOT_A_STATUS),
        "deep": (http("[" * 100_000), NOT_A_STATUS),
        "hollow": (http('{"format": 1}'), NOT_A_STATUS),
        "packed": (
            http(gzip.compress(status_of("packed").encode()), 200, "Content-Encoding: gzip"),
            NOT_A_STATUS,
        ),
        "newer": (http('{"format": 2}'), "its status has format 2; upgrade"),
        "nan": (http(status_of("nan").replace('"watts":900.0', '"watts":NaN')), "impossible numbers"),
        "vast": (http(status_of("vast", restarts=10**400)), "impossible numbers"),
        "oversized": (http(status_of("oversized") + " " * 3_000_000), "the answer is over 2 MiB"),
        "endless": (flood, "the answer is over 2 MiB"),
        "short": (http(status_of("short"))[:-10], "the answer was cut short"),
        "ssh": (b"SSH-2.0-OpenSSH_9.2\r\n\r\n", "the answer is not HTTP"),
        "long-header": (http("", 200, "X: " + "x" * 50_000), "the answer is not HTTP"),
    }
    for name, (reply, _) in cases.items():
        await fleet.add(name, reply)
    await fleet.add("well")
    await fleet.add("mute", b"")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        fleet.write("off", f'{{address: "127.0.0.1:{closed.getsockname()[1]}"}}')
        rows = await ask(fleet)

    for name, (_, words) in cases.items():
        assert rows[name][0] == "unknown", name
        assert words in rows[name][1], name
    assert rows["off"][0] == rows["mute"][0] == "down"
    assert rows["off"][1].endswith("connection refused")
    assert rows["mute"][1].endswith("it hung up without an answer")
    assert rows["well"] == ("ok", "")
    assert "elsewhere" not in fleet.requests


async def test_each_bad_file_is_a_row_that_says_so(fleet):
    await fleet.add("well")
    await fleet.add("no-token", keys='token: "${UNSET_TOKEN}"')
    (fleet.folder / "rigs" / "broken.yaml").write_text("rig: [\n")
    (fleet.folder / "rigs" / "no-api.yaml").write_text("rig: no-api\n")
    fleet.write("any-port", "{listen: 0}")
    fleet.write("spaced", "{}", rig="no host")
    rows = await ask(fleet)
    assert rows.pop("well") == ("ok", "")
    expected = {
        "any-port": "any free port",
        "broken": "broken.yaml:",
        "no host": "set api.address",
        "no-api": "no api section",
        "no-token": "UNSET_TOKEN",
    }
    assert {name: state for name, (state, _) in rows.items()} == dict.fromkeys(expected, "unknown")
    for name, words in expected.items():
        assert words in rows[name][1]
    assert list(fleet.requests) == ["well"]


async def test_an_answer_that_never_comes_or_never_ends_is_given_up(fleet):
    await fleet.add("hangs", hang)
    await fleet.add("trickles", trickle)
    rows = await ask(fleet, timeout=0.3)
    assert rows["hangs"][0] == "down"
    assert rows["hangs"][1].endswith("no answer within 0.3 s")
    assert rows["trickles"][1].endswith("within 0.3 s")


async def test_a_token_goes_only_to_its_own_rig(fleet, monkeypatch):
    proxy = await fleet.serve("proxy", http(""))
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{proxy}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    await fleet.add("usual")
    await fleet.add("own", keys="token: its-own")
    await fleet.add("local", keys="listen: 4067")
    port = await fleet.add("first")
    fleet.write("second", f'{{address: "127.0.0.1:{port}", token: another}}')
    rows = await ask(fleet)

    sent = {
        name: [line for line in request.splitlines() if line.startswith("Authorization")]
        for name, (request,) in fleet.requests.items()
    }
    assert sent == {
        "usual": [f"Authorization: Bearer {TOKEN}"],
        "own": ["Authorization: Bearer its-own"],
        "local": [],
    }
    assert "also the address of second.yaml" in rows["first"][1]
    assert "also the address of first.yaml" in rows["second"][1]


@pytest.fixture
def slow_names(monkeypatch):
    """Stands in for the name server: `slow*` waits until the event is set, and only `quick` exists."""
    released, real = threading.Event(), socket.getaddrinfo

    def look_up(host, *arguments, **keys):
        if host.startswith("slow"):
            released.wait()
        if host not in ("quick.test", "127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "no such name")
        return real("127.0.0.1", *arguments, **keys)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    yield released
    released.set()


async def test_slow_names_hold_up_no_other_rig(fleet, slow_names):
    for number in range(60):
        fleet.write(f"slow-{number}", f"{{address: slow{number}.test}}")
    await fleet.add("z-last", host="quick.test")
    asking = asyncio.create_task(ask(fleet))
    await until(lambda: "z-last" in fleet.requests)
    slow_names.set()
    rows = await asking
    assert rows["z-last"] == ("ok", "")
    assert rows["slow-0"] == ("down", "slow0.test:4067: cannot look up slow0.test: no such name")


async def test_a_look_up_that_hangs_is_not_waited_for(fleet, slow_names):
    fleet.write("slow", "{address: slow.test}")
    state, problem = (await ask(fleet, timeout=0.3))["slow"]
    assert state == "down"
    assert problem.endswith("within 0.3 s")


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)
_WELL = json.loads(status_of("rig")) | {"events": []}


@given(key=st.sampled_from([*_WELL, *_WELL["totals"]]), value=_JSON)
def test_any_value_in_a_status_is_read_as_json_or_refused(key, value):
    change = {key: value} if key in _WELL else {"totals": _WELL["totals"] | {key: value}}
    try:
        brief = read_answer(200, json.dumps(_WELL | change).encode(), "rig", True)
    except NoStatus:
        return
    assert json.loads(json.dumps(brief.model_dump(), allow_nan=False))["rig"] == "rig"
