"""Ports that are taken or changed, clients that are slow or many, and faults in the monitor."""

import asyncio
import contextlib
import socket
from functools import partial

import psutil
import pytest

from hashrig.monitor import service
from hashrig.monitor.servers import listener, metrics, raw
from hashrig.monitor.servers.listener import Budget, Listener, first_to_evict
from hashrig.monitor.status import cache
from hashrig.tasks import cancel
from tests.mining.rig import until
from tests.monitor.helpers import Answer, connected, exchange, watched


def listening():
    return {c.laddr for c in psutil.Process().net_connections() if c.status == psutil.CONN_LISTEN}


async def test_a_port_in_use_is_named_once_and_taken_when_it_is_free(monkeypatch):
    monkeypatch.setattr(service, "RETRY_SECONDS", 0.02)
    with socket.socket() as holder:  # Bound but not listening, it keeps strangers off the port throughout.
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        squatter = socket.create_server(("127.0.0.1", port))
        async with watched(cgminer=port) as rig:
            (problem,) = [p for p in (await rig.status()).health.problems if p.code == "api_port"]
            assert f"api.cgminer: cannot listen on 127.0.0.1:{port}: the port is in use" in problem.text
            squatter.close()
            assert await rig.moved("cgminer", None) == port
            assert len(rig.events("the API cannot listen")) == 1
            assert b"API=3.7" in await exchange(port, b"version")
            await rig.status(lambda now: "api_port" not in [p.code for p in now.health.problems])


async def test_a_reload_applies_the_api_section():
    others = listening()
    async with watched() as rig:
        assert [address.ip for address in listening() - others] == ["127.0.0.1"] * 3
        kept = rig.port("cgminer")
        rig.values["api"] = {"listen": "localhost:0", "cgminer": 0, "token": "the-next-token"}
        assert (await rig.post("reload")).status == 200
        await until(lambda: len(rig.events("api listening")) == 4)
        assert {address.port for address in listening() - others} == {rig.port(), kept}
        assert (await rig.post("reload")).status == 401

        rig.values["api"] = None
        assert (await rig.post("reload", {"Authorization": "Bearer the-next-token"})).status == 200
        await until(lambda: not listening() - others)


async def test_idle_clients_are_limited_and_lock_nobody_out(rig):
    async with contextlib.AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(connected(rig.port())) for _ in range(200)]
        assert (await rig.get("/metrics")).status == 200
        stay = listener.MOST_CONNECTIONS - 1
        assert [await reader.read() for reader, _ in clients[:-stay]] == [b""] * (200 - stay)
        assert not any(reader.at_eof() for reader, _ in clients[-stay:])


def test_the_busiest_address_loses_its_oldest_connection():
    assert first_to_evict({"scrape": "a", "first": "b", "second": "b"}) == "first"


async def test_a_request_that_never_ends_is_cut_off(rig, monkeypatch):
    monkeypatch.setattr(listener, "REQUEST_SECONDS", 0.05)
    assert await exchange(rig.port()) == b""
    assert Answer.of(await exchange(rig.port(), b"GET / HTTP/1.1\r\n")).status == 408


@contextlib.asynccontextmanager
async def serving(answer, budget=None):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        accepting = Listener(budget or Budget(1))
        task = asyncio.create_task(accepting.serve(server, partial(raw.serve, answer)))
        yield server.getsockname()[1]
        await cancel([task])
        await accepting.close()


async def test_a_client_that_does_not_read_is_dropped(monkeypatch):
    monkeypatch.setattr(listener, "REPLY_SECONDS", 0.05)
    reply = bytes(64 << 20)
    async with serving(lambda *_: reply) as port, connected(port, b"?") as (reader, _):
        await reader.readexactly(1)
        await until(
            lambda: not [c for c in psutil.Process().net_connections() if c.raddr and c.laddr.port == port]
        )
        assert len(await reader.read()) < len(reply) - 1


def test_the_budget_allows_a_burst_and_then_its_share():
    now, spent = 100.0, 0.0
    budget = Budget(0.05, lambda: now)
    now += 3600
    while now < 4700:
        now += budget.delay
        budget.spend(0.01)
        spent += 0.01
    assert spent == pytest.approx(listener.BURST_SECONDS + 1000 * 0.05, abs=0.03)


async def test_nobody_is_let_in_while_the_budget_is_spent():
    budget, asked = Budget(0.05), []

    def costly(request, _):
        asked.append(request)
        budget.spend(1000)
        return b"done"

    async with serving(costly, budget) as port, contextlib.AsyncExitStack() as stack:
        for _ in range(20):
            await stack.enter_async_context(connected(port, b"?"))
            await until(lambda: asked)
            await asyncio.sleep(0.005)
        assert len(asked) <= 2  # It may have been waiting for the next one already.


async def test_a_flood_from_one_address_is_turned_away_and_others_are_served():
    async def said_to(source):
        reader, writer = await asyncio.open_connection("127.0.0.1", port, local_addr=(source, 0))
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            writer.write(b"?")
            return await reader.read() or None

    budget = Budget(1, lambda: 0.0)
    budget.spend(0.6 * listener.BURST_SECONDS)
    async with serving(lambda *_: b"yes", budget) as port:
        assert [await said_to("127.0.0.2") for _ in range(40)] == [b"yes"] * 32 + [None] * 8
        assert await said_to("127.0.0.3") == b"yes"
        assert [await said_to("127.0.0.1") for _ in range(40)] == [b"yes"] * 40


async def test_many_requests_share_one_rendering(rig, monkeypatch):
    monkeypatch.setattr(cache, "FRESH_SECONDS", 600)
    for path in ("/metrics", "/api/v1/status"):
        assert len({answer.body for answer in await asyncio.gather(*(rig.get(path) for _ in range(20)))}) == 1


async def test_a_fault_is_logged_once_and_the_rest_goes_on(monkeypatch):
    monkeypatch.setattr(metrics, "HELP", {})
    async with watched() as rig:
        assert [(await rig.get("/metrics")).status for _ in range(3)] == [500] * 3
        status = await rig.status(lambda now: now.events[-1].level == "error")
        (fault,) = [event for event in status.events if event.level == "error"]
        assert (fault.text, fault.fields) == ("the monitor has a fault; mining goes on", {})


async def test_the_old_http_port_stays_until_the_new_one_opens(monkeypatch):
    monkeypatch.setattr(service, "RETRY_SECONDS", 0.02)
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        taken = holder.getsockname()[1]
        squatter = socket.create_server(("127.0.0.1", taken))
        async with watched() as rig:
            old = rig.port()
            for listen in (taken, 0, taken):
                rig.values["api"]["listen"] = listen
                assert (await rig.post("reload")).status == 200
                await rig.status(lambda now, listen=listen: ("api_port" in str(now.health)) == bool(listen))
            assert rig.port() == old
            assert f"127.0.0.1:{old} stays open meanwhile" in str((await rig.status()).health)
            squatter.close()
            assert await rig.moved("http", old) == taken
            assert old not in {address.port for address in listening()}
            await rig.status(lambda now: "api_port" not in str(now.health))


async def test_a_port_that_only_changes_its_host_is_not_in_its_own_way():
    async with watched(listen="0.0.0.0:0") as rig:
        port = rig.port()
        rig.values["api"]["listen"] = f"127.0.0.1:{port}"
        rig.reload()
        await until(lambda: ("127.0.0.1", port) in listening())
        assert (await rig.get("/metrics")).status == 200
