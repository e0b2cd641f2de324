"""The requests of cgminer and Claymore. Their figures are checked on a rig that mines, in test_mining.py."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.monitor.servers.raw import Incomplete, parse_object
from tests.monitor.helpers import HOSTILE, UNDIALLED_POOL, exchange

BROWSER = (
    b'POST / HTTP/1.1\r\nContent-Type: text/plain\r\n\r\n{"command":"pools","method":"miner_getstat1"}\n'
)


async def cgminer(rig, *pieces):
    said = await exchange(rig.port("cgminer"), *pieces)
    assert said.index(b"\0") == len(said) - 1
    return json.loads(said[:-1]) if said.startswith(b"{") else said[:-1].decode()


@pytest.mark.parametrize(
    "pieces",
    [
        [b'{"command":"summary"}'],
        [b'{"command": "summary", "parameter": ""}\r\n'],
        [b'{"command":"summary"}\0'],
        [b" {\n", b'"comm', b'and":"summary"', b"}", b"\n"],
    ],
)
async def test_json_requests(rig, pieces):
    reply = await cgminer(rig, *pieces)
    assert list(reply) == ["STATUS", "SUMMARY", "id"]
    assert reply["STATUS"][0].items() >= {"STATUS": "S", "Code": 11, "Msg": "Summary"}.items()


@pytest.mark.parametrize("pieces", [[b"summary"], [b"summary\n"], [b"summary|0"], [b"su", b"mm", b"ary"]])
async def test_text_requests(rig, pieces):
    head, body, end = (await cgminer(rig, *pieces)).split("|")
    assert (head[:14], ",Code=11," in head, body[:16], end) == (
        "STATUS=S,When=",
        True,
        "SUMMARY,Elapsed=",
        "",
    )


async def test_joined_requests(rig):
    reply = await cgminer(rig, b'{"command":"version+pools+quit+version"}')
    assert list(reply) == ["version", "pools", "quit", "id"]
    assert [reply[name][0]["STATUS"][0]["Code"] for name in ("version", "pools", "quit")] == [22, 7, 45]
    sections = (await cgminer(rig, b"version+", b"pools")).split("|")
    starts = ["CMD=ver", "STATUS=", "VERSION", "CMD=poo", "STATUS=", "POOL=0,", ""]
    assert [section[:7] for section in sections] == starts


async def test_all_else_is_refused(rig):
    for command, code in {
        "quit": 45,
        "addpool": 45,
        "gpudisable": 45,
        "stats": 14,
        "summary+" * 99: 14,
    }.items():
        (head,) = (await cgminer(rig, json.dumps({"command": command}).encode()))["STATUS"]
        assert (head["STATUS"], head["Code"]) == ("E", code)
        assert f",Code={code}," in await cgminer(rig, f"{command}|0".encode())
    for request in (
        b"{not json",
        b'{"a":' + b"[" * 17_000,
        b'{"a":' + b"1" * 9000 + b"}",
        b'{"' + b"a" * 17_000,
    ):
        assert (await cgminer(rig, request))["STATUS"][0]["Code"] == 23
    for method in ("miner_restart", "miner_file", "control_gpu", None):
        reply = json.loads(
            await exchange(rig.port("claymore"), json.dumps({"id": 7, "method": method}).encode())
        )
        assert (reply["id"], reply["error"]["code"], "result" in reply) == (7, -32601, False)


async def test_a_browser_gets_nothing(rig):
    for kind in ("cgminer", "claymore"):
        for request in (
            BROWSER,
            b"GET /summary HTTP/1.1\r\n\r\n",
            b"summary / HTTP/1.1\r\n\r\n",
            b"\x16\x03\x01",
        ):
            assert await exchange(rig.port(kind), request) == b""
    assert await exchange(rig.port("cgminer"), b"PO", BROWSER[2:]) == b""


async def test_separators_in_names_stay_text(rig):
    rig.values["pools"] = [UNDIALLED_POOL | {"name": HOSTILE, "user": HOSTILE}]
    rig.reload()
    (row,) = (await cgminer(rig, b'{"command":"pools"}'))["POOLS"]
    assert row["Name"] == row["User"] == HOSTILE
    _, section, _ = (await cgminer(rig, b"pools")).split("|")
    pairs = dict(pair.split("=") for pair in section.split(","))
    assert (list(pairs), pairs["User"]) == (list(row), '<b>"a%5C%2Cb%7Cc%3Dd;e</b>')


_SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5)
_VALUES = _SCALARS | st.lists(_SCALARS, max_size=2)


@given(st.dictionaries(st.text(max_size=5), _VALUES, max_size=3), st.booleans())
def test_an_object_is_awaited_wherever_it_is_cut(value, escaped):
    request = json.dumps(value, ensure_ascii=escaped, indent=1).encode()
    assert parse_object(request, last=False) == value
    for length in range(len(request)):
        with pytest.raises(Incomplete):
            parse_object(request[:length], last=False)
        assert parse_object(request[:length], last=True) is None
