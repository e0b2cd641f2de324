import contextlib
import inspect
from base64 import b64encode

import aiohttp
import pytest
from aiohttp.client_proto import ResponseHandler
from structlog.testing import capture_logs

from hashrig.pools import Context, PoolError
from hashrig.pools.dialects import getwork
from hashrig.pools.net.rpc import JsonRpc
from hashrig.testing.pool import LocalPool
from tests.pools.helpers import (
    EASY,
    PASSWORD,
    algorithm,
    line,
    listening,
    mine,
    pool_config,
    running,
    share_of,
    until,
)

WORK = line({"result": {"data": bytes(range(128)).hex(), "target": "ff" * 31 + "00"}})


def response(body, status="200 OK", *headers):
    head = "\r\n".join([f"HTTP/1.1 {status}", f"Content-Length: {len(body)}", *headers])
    return f"{head}\r\n\r\n".encode() + body


@contextlib.asynccontextmanager
async def answering(data):
    """A server that answers one request on each connection with `data`. Gives its URL and the requests."""
    requests = []

    async def handle(reader, writer):
        requests.append(await reader.readuntil(b"}"))
        writer.write(data)

    async with listening(handle) as port:
        yield f"http://127.0.0.1:{port}", requests


@contextlib.asynccontextmanager
async def rpc_for(url, **keys):
    rpc = JsonRpc(Context(pool_config(url, **keys), algorithm("sha256d")))
    try:
        yield rpc
    finally:
        await rpc.close()


async def test_long_polling_brings_a_new_block(monkeypatch):
    for name in ("POLL_SECONDS", "ROLLED_POLL_SECONDS"):
        monkeypatch.setattr(getwork, name, 3600)
    pool = LocalPool(algorithm("sha256d"), dialect="getwork", target=EASY)
    async with pool, running(pool.url, timeout=3600) as client:
        old = await until(lambda: client.job)
        await until(lambda: client.jobs > 1 or pool.new_job())
        assert client.job.clean
        assert (await client.submit(next(mine(old)))).stale
        assert pool.rejected == 0


@pytest.mark.parametrize(("name", "start"), [("sha256d", "03020100"), ("neoscrypt", "00010203")])
async def test_getwork_byte_order_and_headers(name, start):
    elsewhere = "X-Long-Polling: http://127.0.0.1:1/lp"
    reply = response(WORK, "200 OK", "X-Roll-NTime: expire=30", "X-Reject-Reason: high-hash", elsewhere)
    with capture_logs() as logs:
        async with answering(reply) as (url, requests), running(url + "/path?a=1", name) as client:
            job = await until(lambda: client.job)
            assert (job.work(0).header[:4].hex(), job.target, job.rolls) == (start, 2**248 - 1, 31)
            assert (await client.submit(share_of(job, int(start, 16) ^ 0x03030303))).reason == "high-hash"
    sent = bytes(range(76)).hex() + "00010203" + bytes(range(80, 128)).hex()
    assert any(sent.encode() in request for request in requests)
    assert all(request.startswith(b"POST /path?a=1 ") for request in requests)
    assert "long-polling address is on another server" in str(logs)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (response(b"", "401 Unauthorized"), "refused the login"),
        (
            response(f"<h1>{PASSWORD}</h1>".encode(), "503 Busy"),
            r"HTTP 503\) is not JSON-RPC: <h1>\*\*\*</h1>",
        ),
        (response(b"", "302 Found", "Location: http://127.0.0.1:1/"), "HTTP 302"),
        (response(b"[" * 60_000), "not JSON-RPC"),
        (response(b" " * 70_000), "longer than 64 KiB"),
        (response(WORK)[:-9], "getwork failed"),
        (b'{"id":null,"error":"stratum"}\n', "not HTTP"),
        (b"", "getwork failed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_answer_is_named(data, message):
    async with answering(data) as (url, _), rpc_for(url) as rpc:
        with pytest.raises(PoolError, match=message):
            await rpc.call("getwork", [], limit=65536)


async def test_an_error_with_status_500_is_a_reply_and_the_cookie_is_read_afresh(tmp_path):
    cookie = tmp_path / ".cookie"
    error = response(line({"result": None, "error": {"code": -9, "message": "no peers"}}), "500 Error")
    async with answering(error) as (url, requests), rpc_for(url, user="", cookie_file=str(cookie)) as rpc:
        with pytest.raises(PoolError, match="cannot read the cookie file"):
            await rpc.call("getwork", [])
        for secret in (b"__cookie__:one", b"__cookie__:two"):
            cookie.write_bytes(secret + b"\n")
            assert (await rpc.call("getwork", [])).reason == "no peers (code -9)"
            assert b64encode(secret) in requests[-1]


def test_aiohttp_still_has_the_private_parts_that_the_connector_uses():
    parameters = inspect.signature(aiohttp.BaseConnector._create_connection).parameters
    assert list(parameters) == ["self", "req", "traces", "timeout"]
    assert list(inspect.signature(ResponseHandler).parameters) == ["loop"]
