import pytest
import structlog

from hashrig.logs import logging_to
from tests.monitor.helpers import (
    BEARER,
    HOSTILE,
    TOKEN,
    UNDIALLED_POOL,
    Answer,
    exchange,
    http,
    watched,
)

READINGS = ("/api/v1/status", "/api/v1/history", "/api/v1/income", "/healthz", "/metrics")
CONTROLS = ("pause", "resume", "reload")


async def test_a_rig_that_is_starting(rig):
    status = await rig.status()
    assert (status.format, status.rig, status.controls, status.devices) == (1, HOSTILE, True, [])
    health = await rig.get("/healthz")
    assert (health.status, [p["code"] for p in health.json["problems"]]) == (503, ["starting"])
    assert (await rig.get("/api/v1/history")).json["series"] == []
    assert "events" not in (await rig.get("/api/v1/status?brief")).json
    assert (await rig.post("pause")).status == 409


async def test_methods_and_paths(rig):
    head = await http(rig.port(), "/metrics", method="HEAD")
    assert (head.status, head.body) == (200, b"")
    assert (await rig.get("/api/v1/reload", BEARER)).status == 405
    assert (await rig.post("status")).status == 405
    for path in ("/nope", "/static/../status.py", "/static/%2e%2e/status.py", "/static//etc/passwd"):
        assert (await rig.get(path)).status == 404
    assert (await rig.status()).config.reloads == 0


async def test_controls_need_the_token_on_loopback_too(rig):
    wrong = [TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", "Bearer", "Bearer é"]
    for control in CONTROLS:
        for headers in ({}, *({"Authorization": value} for value in wrong)):
            answer = await rig.post(f"{control}?token={TOKEN}", headers)
            assert (answer.status, answer.headers["WWW-Authenticate"][:6]) == (401, "Bearer")
    done = await rig.post("reload", {"authorization": f"bearer  {TOKEN}"})
    assert (done.status, done.json["config"]["reloads"]) == (200, 1)
    assert TOKEN not in str(rig.event_log.recent())


async def test_with_no_token_the_refusal_says_what_to_set():
    async with watched(token=None) as rig:
        for control in CONTROLS:
            answer = await rig.post(control, {"Authorization": "Bearer "})
            assert (answer.status, "set api.token" in answer.json["error"]) == (403, True)
        assert not (await rig.status()).controls


async def test_on_any_other_address_only_the_page_needs_no_token():
    async with watched(listen="0.0.0.0:0") as rig:
        for path in READINGS:
            assert (await rig.get(path)).status == 401
            assert (await rig.get(path, BEARER)).status in (200, 503)
        page = await rig.get("/")
        assert (page.status, page.headers["Content-Type"]) == (200, "text/html; charset=utf-8")
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert "unsafe" not in page.headers["Content-Security-Policy"]


async def test_only_the_rigs_own_names_are_answered(rig):
    for host in ("localhost", "LOCALHOST:4067", "[::1]:4067", "127.0.0.2", "rig.example.:80"):
        assert (await rig.get("/metrics", {"Host": host})).status == 200, host
    strangers = ("other.example", "localhost.other.example", "127.0.0.1.other.example", "a@localhost", "")
    for host in strangers:
        for path in ("/", "/metrics"):
            answer = await rig.get(path, {"Host": host, **BEARER})
            assert (answer.status, "api.hosts" in answer.json["error"]) == (421, True), host
    assert Answer.of(await exchange(rig.port(), b"GET /metrics HTTP/1.0\r\n\r\n")).status == 200


async def test_other_sites_may_only_link_to_the_page(rig):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    origins = ("http://other.example", "null", "http://127.0.0.1:1", "")
    for headers in (link, {"Sec-Fetch-Site": "same-site"}, *({"Origin": origin} for origin in origins)):
        for answer in (await rig.get("/metrics", headers), await rig.post("reload", headers | BEARER)):
            assert answer.status == 403
            assert not [name for name in answer.headers if name.startswith("Access-Control")]
    assert (await rig.get("/", link)).status == 200
    assert (await rig.get("/", link | {"Sec-Fetch-Dest": "iframe"})).status == 403
    own = {"Origin": f"http://127.0.0.1:{rig.port()}", "Sec-Fetch-Site": "same-origin"}
    assert (await rig.post("reload", own | BEARER)).json["config"]["reloads"] == 1


@pytest.mark.parametrize(
    ("pieces", "status"),
    [
        ([b"GET /met", b"rics HTTP/1.1\r\nHost: localhost\r", b"\n\r\n"], 200),
        ([b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n" * 50], 200),
        ([b"\x16\x03\x01\x02\x00"], 400),
        ([b"GET /metrics HTTP/1.1\r\nHost: localhost\r\nHost: other.example\r\n\r\n"], 400),
        ([b"GET /" + b"a" * 17_000], 431),
        ([b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n" + b"a" * 17_000], 413),
    ],
)
async def test_odd_requests_get_one_answer(rig, pieces, status):
    said = await exchange(rig.port(), *pieces)
    assert (Answer.of(said).status, said.count(b"Content-Length")) == (status, 1)


async def test_no_secret_is_served_even_after_a_reload_has_replaced_it():
    pools = [
        {"url": "stratum+tcp://w:in%40the-url@127.0.0.1:1", "proxy": "socks5://me:proxy-word@127.0.0.1:2"},
        {"url": "http://127.0.0.1:1/v1/key-in-the-path", "user": "node-user", "password": 'qu"o\\te word'},
        {"url": "127.0.0.1:1", "user": "w.also-in-user", "password": "also-in-user"},
    ]
    values = {
        "pools": [{"algorithm": "sha256d", **pool} for pool in pools],
        "profit": {"feeds": [{"kind": "yiimp", "url": "http://u:feed-word@127.0.0.1:3/api?key=feed-key"}]},
    }
    secrets = ["in@the-url", "in%40the-url", "PROXY-WORD", "bWU6cHJveHktd29yZA==", "key-in-the-path"]
    secrets += ['qu"o\\te word', "also-in-user", "feed-word", "feed-key", TOKEN]
    async with watched(values) as rig:
        for secret in secrets:
            structlog.get_logger().warning(f"said {secret}", text=secret, nested={"list": [secret]})
        before = await rig.everything()
        rig.values |= {"pools": [UNDIALLED_POOL], "profit": None}
        rig.reload()
        for said in (before, await rig.everything()):
            assert said.count("said ***") == len(secrets)
            assert not [secret for secret in [*secrets, "te word", "node-user"] if secret in said]


def test_a_quiet_log_leaves_the_events_whole(capfd):
    with logging_to(level="warning") as event_log:
        structlog.get_logger().info("using pool")
        structlog.get_logger().warning("pool is down")
    assert [event.text for event in event_log.recent()] == ["using pool", "pool is down"]
    (line,) = capfd.readouterr().out.splitlines()
    assert "pool is down" in line


async def test_the_digest_tells_configs_apart_but_not_passwords(rig):
    digests = []
    for change in ({}, {"password": "another"}, {"user": "another"}):
        rig.values["pools"] = [UNDIALLED_POOL | change]
        digests.append((await rig.post("reload")).json["config"]["digest"])
    assert digests[0] == digests[1] != digests[2]


async def test_a_refused_reload_is_a_problem_until_one_succeeds(rig):
    rig.values["pols"] = 1
    answer = await rig.post("reload")
    assert (answer.status, "pols" in answer.json["error"]) == (422, True)
    status = await rig.status()
    assert "pols" in status.config.error
    assert "reload_failed" in [problem.code for problem in status.health.problems]
    del rig.values["pols"]
    assert (await rig.post("reload")).json["config"]["error"] is None
