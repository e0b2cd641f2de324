"""A refusal reaches the request that it is for, whatever its id and shape."""

import json

import pytest

from hashrig.pools import Failed, LoggedIn
from tests.pools.helpers import SUBSCRIBED, Scripted, Talk, line, listening, notify, running, share_of, until

WORDS = "no such account"
SHAPES = [
    {"result": False, "error": WORDS},
    {"result": None, "error": [24, WORDS, None]},
    {"error": ["24", None, WORDS]},
    {"error": {"code": -1, "message": WORDS}},
    {"error": {"code": -1, "message": "", "data": WORDS}},
    {"error": {"error": {"text": WORDS}}},
    {"result": False, "error": None, "message": WORDS},
    {"method": "login", "result": False, "error": WORDS},
]
IDS = [{"id": 999}, {"id": None}, {"id": 0}, {"id": "x"}, {"id": -1}, {"id": 1}, {}]


def at_the_login(dialect):
    talk = Talk(dialect, version_rolling=False)
    if dialect == "ethstratum2":
        talk.answer("mining.hello", {"proto": "EthereumStratum/2.0.0"})
    if dialect != "ethproxy":
        talk.answer("mining.subscribe", SUBSCRIBED)
    return talk


@pytest.mark.parametrize(
    "dialect", ["stratum", "kawpow-stratum", "ethproxy", "ethstratum0", "ethstratum1", "ethstratum2"]
)
def test_a_refused_login_fails_with_the_pools_words(dialect):
    own_id = {"id": at_the_login(dialect).sent[-1]["id"]}
    for message in (shape | identifier for shape in SHAPES for identifier in (*IDS, own_id)):
        event = at_the_login(dialect).feed(line(message))[-1]
        assert (event.stage, WORDS in event.reason) == ("login", True), message


@pytest.mark.parametrize("result", [WORDS, [False, WORDS], {"status": "ERROR", "message": WORDS}])
def test_the_words_may_be_in_the_result(result):
    events = at_the_login("stratum").answer("mining.authorize", result)
    assert events == [Failed("login", f"the pool refused the login: {WORDS}")]


def test_an_optional_request_that_the_pool_passed_over_does_not_take_the_refusal():
    talk = Talk()
    talk.answer("mining.subscribe", SUBSCRIBED)
    assert talk.sent[0]["method"] == "mining.configure"
    assert talk.feed(line({"id": 999, "error": WORDS})) == [
        Failed("login", f"the pool refused the login: {WORDS}")
    ]


def test_a_refused_subscription_is_not_lost_either():
    (event,) = Talk("kawpow-stratum").feed(line({"id": 999, "error": "server full"}))
    assert event == Failed("dialect", "mining.subscribe was answered with: server full")


def test_an_unknown_optional_method_does_not_fail_the_login():
    talk = Talk(extranonce_subscribe=True)
    for method, result in (("mining.subscribe", SUBSCRIBED), ("mining.authorize", True)):
        assert talk.feed(line({"id": None, "error": [20, "Not supported"]})) == []
        talk.answer(method, result)
    assert talk.events[-1] == LoggedIn()


@pytest.mark.parametrize("refused", ["mining.extranonce.subscribe", "mining.authorize"])
async def test_a_refusal_that_could_be_for_either_is_settled_without_the_optional_request(refused):
    pool = Scripted({refused: {"id": None, "error": WORDS}})
    async with listening(pool) as port, running(f"127.0.0.1:{port}#xnsub") as client:
        await until(lambda: client.job or client.reason)
        assert client.reason == (f"the pool refused the login: {WORDS}" if "authorize" in refused else "")


@pytest.mark.parametrize("identifier", [999, None])
def test_a_rejection_finds_its_share_past_an_ignored_report(identifier):
    talk = Talk(suggest_difficulty=8).log_in()
    talk.call("mining.notify", notify())
    talk.submit(share_of(talk.jobs[0]))
    talk.feed(line({"id": identifier, "result": False, "error": "bad share"}))
    assert [(outcome.kind, outcome.reason) for outcome in talk.outcomes] == [("rejected", "bad share")]


@pytest.mark.parametrize(
    ("last", "told"),
    [
        (line({"method": "client.show_message", "params": [WORDS]}), WORDS),
        (WORDS.encode() + b"\n", WORDS),
        (b"", "check user and password"),
    ],
)
async def test_a_hang_up_at_the_login_is_explained(last, told):
    async def pool(reader, writer):
        writer.write(line({"id": json.loads(await reader.readline())["id"], "result": SUBSCRIBED}))
        await reader.readline()
        writer.write(last)

    async with listening(pool) as port, running(f"127.0.0.1:{port}", "scrypt") as client:
        assert told in await until(lambda: client.reason)


@pytest.mark.parametrize("body", [WORDS.encode(), line({"id": None, "error": {"message": WORDS}})])
async def test_a_refusal_over_http_keeps_its_words(body):
    async def pool(reader, writer):
        await reader.readuntil(b"}")
        writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    async with listening(pool) as port, running(f"http://127.0.0.1:{port}") as client:
        assert await until(lambda: client.reason) == f"the pool refused the login (HTTP 403): {WORDS}"
