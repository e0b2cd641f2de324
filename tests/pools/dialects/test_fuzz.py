"""Whatever a pool sends, a dialect raises nothing, holds little, and makes only jobs that can be mined."""

import asyncio
import contextlib
import copy
import gc
import pickle
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hashrig.pools import Context, NewJob, PoolError, Reply
from tests.pools.helpers import (
    DIALECTS,
    HEADER,
    PASSWORD,
    SEED,
    SUBSCRIBED,
    Talk,
    algorithm,
    line,
    notify,
    pool_config,
    share_of,
)


def call(method, params):
    return {"id": None, "method": method, "params": params}


def reply(identifier, result):
    return {"id": identifier, "result": result, "error": None}


PACKAGE = ["0x" + HEADER, "0x" + SEED, "0xffff", "0x1"]
COMMON = [
    call("mining.set_difficulty", [2]),
    call("client.reconnect", ["host", 1, 1]),
    call("client.show_message", ["hello"]),
    {"id": 9, "method": "mining.ping", "params": []},
    {"id": None, "error": [20, "other", None]},
    {"id": 2, "error": {"code": 20, "message": "other"}},
]
SESSIONS = {
    "stratum": [
        reply(1, {"version-rolling": True, "version-rolling.mask": "1fffe000"}),
        reply(2, SUBSCRIBED),
        reply(3, True),
        call("mining.set_extranonce", ["aa", 1]),
        call("mining.notify", notify(branches=[SEED])),
        call("mining.set_version_mask", ["6000"]),
    ],
    "ethstratum0": [reply(1, True), reply(2, True), call("mining.notify", ["j", *PACKAGE])],
    "ethstratum1": [
        reply(1, [["mining.notify", "s", "EthereumStratum/1.0.0"], "abc"]),
        reply(2, True),
        call("mining.set_extranonce", ["ab"]),
        call("mining.notify", ["j", SEED, HEADER, True]),
    ],
    "ethstratum2": [
        reply(1, {"proto": "EthereumStratum/2.0.0", "encoding": "plain", "timeout": "b4"}),
        reply(2, "session"),
        reply(3, "token"),
        call("mining.set", {"epoch": "1", "target": "ff", "algo": "ethash", "extranonce": "a"}),
        call("mining.notify", ["j", "1", HEADER, "1"]),
        call("mining.reconnect", {"host": "h", "port": "d80"}),
    ],
    "kawpow-stratum": [
        reply(1, [None, "abcd"]),
        reply(2, True),
        call("mining.set_target", ["ffff"]),
        call("mining.notify", ["j", HEADER, SEED, "ffff", True, 1, "1b00ffff"]),
    ],
    "ethproxy": [reply(1, True), reply(2, PACKAGE), reply(0, ["0x" + SEED, *PACKAGE[1:]])],
}
POLLED = {
    "getwork": ("sha256d", {"data": "00" * 128, "target": "ff" * 32}),
    "eth-getwork": ("ethash", PACKAGE),
}
ODD = [10**400, -1, 0, "", "0x", "ff" * 33, "ffffffff", "1e999", "\ud800", "٣", PASSWORD, "." * 70 + PASSWORD]
VALUES = st.sampled_from(ODD) | st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("0123456789abcdefx", max_size=20),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def places(value):
    if isinstance(value, list | dict):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@st.composite
def damaged(draw, messages):
    """A good exchange with a few values replaced or removed, at any depth."""
    messages = copy.deepcopy(messages)
    for _ in range(draw(st.integers(1, 3))):
        if found := list(places(messages)):
            container, key = found[draw(st.integers(0, len(found) - 1))]
            if draw(st.integers(0, 5)):
                container[key] = draw(VALUES)
            else:
                del container[key]
    return messages


def assert_can_be_mined(job, work_format):
    assert 0 < job.target < 2**256
    assert job.nonces.count > 0
    assert sum(job.nonces) <= 2**work_format.nonce_bits
    assert len(job.work(job.rolls - 1, job.versions - 1).header) == work_format.header_bytes
    assert hash(pickle.loads(pickle.dumps(job)).identity) == hash(job.identity)


def assert_sound(talk):
    for job in talk.jobs:
        assert_can_be_mined(job, talk.context.format)
        talk.submit(share_of(job))
    assert all(text.isprintable() and PASSWORD[:6] not in text for text in talk.notices)


def test_every_built_in_dialect_but_solo_is_fuzzed():
    """The plugins of other families fuzz their own."""
    here = {name for name, found in DIALECTS.items() if {"bitcoin", "ethash", "kawpow"} & set(found.families)}
    assert {*SESSIONS, *POLLED, "getblocktemplate"} == here


@pytest.mark.parametrize("dialect", SESSIONS)
def test_every_odd_value_in_every_place(dialect):
    messages = copy.deepcopy(SESSIONS[dialect] + COMMON)
    for container, key in list(places(messages)):
        good = container[key]
        for container[key] in [*ODD, None, True, [], {}, [[]], float("inf"), good]:
            talk = Talk(dialect)
            talk.feed(b"".join(map(line, messages)))
            assert_sound(talk)
        assert talk.jobs


@pytest.mark.parametrize("dialect", SESSIONS)
@settings(max_examples=150)
@given(data=st.data())
def test_damaged_exchanges(dialect, data):
    stream = b"".join(map(line, data.draw(damaged(SESSIONS[dialect] + COMMON))))
    cut, talk = data.draw(st.integers(0, len(stream))), Talk(dialect)
    talk.feed(stream[:cut])
    talk.feed(data.draw(st.just(b"") | st.binary(max_size=8)) + stream[cut:])
    assert_sound(talk)


@pytest.mark.parametrize("dialect", SESSIONS)
def test_a_flood_takes_no_memory(dialect):
    talk, chunk = Talk(dialect), b"".join(map(line, SESSIONS[dialect] + COMMON))
    talk.feed(chunk)
    tracemalloc.start()
    for _ in range(200):
        assert talk.conversation.receive(chunk)
        talk.conversation.probe(0)
        talk.conversation.output()
    gc.collect()
    sys._clear_type_cache()  # It keeps up to 4,096 attribute names alive, whoever looked them up.
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 10_000


@pytest.mark.parametrize("dialect", POLLED)
@given(data=st.data())
def test_damaged_polled_work(dialect, data):
    name, work = POLLED[dialect]
    headers = st.dictionaries(st.sampled_from(["x-roll-ntime", "x-long-polling", "x-stratum"]), st.text())
    answer = Reply((data.draw(damaged([work])) or [None])[0], headers=data.draw(headers))
    context = Context(pool_config("http://127.0.0.1:1", name), algorithm(name))

    class OneAnswer:
        async def call(self, *_, **__):
            return answer

    def emit(event):
        if isinstance(event, NewJob):
            assert_can_be_mined(event.job, context.format)
            raise PoolError("job", "seen")

    with contextlib.suppress(PoolError):
        asyncio.run(DIALECTS[dialect].source(context, OneAnswer()).run(emit))
