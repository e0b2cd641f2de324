import asyncio
import hashlib
import json
import socket
import ssl
import subprocess
import sys
from base64 import b64encode
from datetime import datetime

import pytest
import trustme

from hashrig.pools import Context
from hashrig.pools.check import PoolCheck
from hashrig.testing.pool import LocalPool
from tests.pools.helpers import (
    DIALECTS,
    EASY,
    PASSWORD,
    Scripted,
    algorithm,
    listening,
    mine,
    pool_config,
    running,
    until,
)
from tests.support import hashrig

AUTHORITY = trustme.CA()
BOTH = pytest.mark.parametrize("dialect", ["stratum", "getwork"])


def serving(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context


def self_signed():
    """A server's context, and its certificate's fingerprint."""
    own = trustme.CA()
    certificate = trustme.LeafCert(own.private_key_pem.bytes(), own.cert_pem.bytes(), [])
    return serving(certificate), hashlib.sha256(
        ssl.PEM_cert_to_DER_cert(own.cert_pem.bytes().decode())
    ).hexdigest()


def local(**options):
    return LocalPool(algorithm("sha256d"), target=EASY, **options)


@pytest.fixture
def ca_file(tmp_path):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    return str(tmp_path / "ca.pem")


async def assert_mines(url, **keys):
    async with running(url, **keys) as client:
        await until(lambda: client.job or client.reason)
        assert client.job, client.reason
        assert (await client.submit(next(mine(client.job)))).kind == "accepted"


async def failure(url, **keys):
    async with running(url, **keys) as client:
        return await until(lambda: client.reason)


async def check(url, **keys):
    return (await PoolCheck(Context(pool_config(url, **keys), algorithm("sha256d")), DIALECTS).run()).steps


@BOTH
async def test_a_verified_certificate(dialect, ca_file):
    async with local(dialect=dialect, tls=serving(AUTHORITY.issue_cert("127.0.0.1"))) as pool:
        await assert_mines(pool.url, tls_ca_file=ca_file)
        assert "unknown authority" in await failure(pool.url)


@BOTH
async def test_a_self_signed_certificate_needs_the_right_pin(dialect):
    context, pin = self_signed()
    async with local(dialect=dialect, tls=context) as pool:
        assert "self-signed" in await failure(pool.url)
        assert f"{pin}, not the tls_fingerprint" in await failure(pool.url, tls_fingerprint="0" * 64)
        assert pin in (await check(pool.url))["tls"].detail
        assert pool.logins == []
        await assert_mines(pool.url, tls_fingerprint=bytes.fromhex(pin).hex(":").upper())


@pytest.mark.parametrize(
    ("name", "dates", "message"),
    [
        ("127.0.0.1", {"not_before": datetime(2001, 1, 1), "not_after": datetime(2002, 1, 1)}, "has expired"),
        ("pool.invalid", {}, "for another name than 127.0.0.1"),
    ],
)
async def test_a_bad_certificate_is_named(name, dates, message, ca_file):
    async with local(tls=serving(AUTHORITY.issue_cert(name, **dates))) as pool:
        assert message in await failure(pool.url, tls_ca_file=ca_file)
        assert pool.logins == []


@pytest.mark.parametrize("answer", [b'{"error":"bad json"}\n', b"", None])
async def test_a_port_without_tls_is_named_and_never_used_without(answer):
    heard = []

    async def plain(reader, writer):
        heard.append(await reader.read(9999))
        if answer is None:
            await reader.read()
        writer.write(answer or b"")

    async with listening(plain) as port, running(f"stratum+ssl://127.0.0.1:{port}", timeout=0.5) as client:
        await until(lambda: len(heard) >= 2 and "does not speak TLS" in client.reason)
    assert {data[:2] for data in heard if data} == {b"\x16\x03"}


async def test_a_redirect_keeps_tls():
    (context, pin), home = self_signed(), Scripted()
    async with listening(home, ssl=context) as port, local() as plain:
        async with running(f"stratum+ssl://127.0.0.1:{port}", tls_fingerprint=pin) as client:
            await until(lambda: client.job)
            home.push("client.reconnect", ["127.0.0.1", plain.port])
            await until(lambda: len(home.writers) == 2)
        assert (plain.connections, plain.logins) == (1, [])


async def test_a_tls_port_without_tls_gets_a_hint():
    async with local(tls=self_signed()[0]) as pool:
        assert "does this port need TLS?" in await failure(f"127.0.0.1:{pool.port}")


async def test_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    async with local(host="::1") as pool:
        await assert_mines(pool.url)


class Tunnel:
    """A proxy for the login ann:p@ss-word. Whatever name is asked for, it connects to `port` on loopback."""

    def __init__(self, scheme, port):
        self.greet, self.port, self.asked = self.http if scheme == "http" else self.socks5, port, set()

    async def socks5(self, reader, writer):
        async def counted():
            return await reader.readexactly((await reader.readexactly(1))[0])

        await reader.readexactly(1)
        await counted()
        writer.write(b"\x05\x02")
        await reader.readexactly(1)
        if (await counted(), await counted()) != (b"ann", b"p@ss-word"):
            return writer.write(b"\x01\x01")
        writer.write(b"\x01\x00")
        await reader.readexactly(4)
        target = f"{(await counted()).decode()}:{int.from_bytes(await reader.readexactly(2))}"
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        return target

    async def http(self, reader, writer):
        request = await reader.readuntil(b"\r\n\r\n")
        if b64encode(b"ann:p@ss-word") not in request:
            return writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return request.split()[1].decode()

    async def __call__(self, reader, writer):
        async def copy(source, sink):
            try:
                while data := await source.read(9999):
                    sink.write(data)
            finally:
                sink.close()

        if target := await self.greet(reader, writer):
            self.asked.add(target)
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.port)
            await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))


@BOTH
@pytest.mark.parametrize("scheme", ["socks5", "http"])
async def test_tls_through_a_proxy_that_looks_up_the_name(scheme, dialect, ca_file):
    async with local(dialect=dialect, tls=serving(AUTHORITY.issue_cert("localhost"))) as pool:
        tunnel, url = Tunnel(scheme, pool.port), pool.url.replace("127.0.0.1", "localhost")
        async with listening(tunnel) as port:
            reason = await failure(url, proxy=f"{scheme}://ann:{PASSWORD}@127.0.0.1:{port}")
            assert f"the proxy 127.0.0.1:{port} did not connect" in reason
            assert (PASSWORD in reason, pool.connections) == (False, 0)
            await assert_mines(url, tls_ca_file=ca_file, proxy=f"{scheme}://ann:p%40ss-word@127.0.0.1:{port}")
        assert "cannot connect to the proxy" in await failure(url, proxy=f"{scheme}://127.0.0.1:{port}")
    assert tunnel.asked == {f"localhost:{pool.port}"}


@pytest.mark.parametrize(
    ("answers", "failed", "reason"),
    [
        ({"mining.subscribe": {"result": "hello"}}, "dialect", "mining.subscribe was answered with: hello"),
        ({"mining.subscribe": None}, "dialect", "no answer within 1 s"),
        ({"mining.authorize": {"error": "bad wallet"}}, "login", "the pool refused the login: bad wallet"),
        ({"mining.authorize": None}, "login", "no answer to the login within 1 s"),
        ({}, "job", "no job within 1 s"),
    ],
)
async def test_the_pool_check_names_the_step_that_fails(answers, failed, reason):
    pool = Scripted(answers)
    pool.push = lambda *_: None
    async with listening(pool) as port:
        steps = await check(f"127.0.0.1:{port}", timeout=1 if "within" in reason else 60)
    assert {name: step.detail for name, step in steps.items() if step.result == "fail"} == {failed: reason}


async def test_the_pool_check_names_a_failed_lookup(monkeypatch):
    def unknown(*_):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)  # A real query would leave the machine.
    steps = await check("pool.invalid:3333")
    assert steps["dns"].detail == "cannot look up pool.invalid: Name or service not known"
    assert [step.result for step in steps.values()] == ["fail"] + ["skip"] * 6


def test_a_lookup_that_hangs_times_out_and_does_not_hold_up_the_exit():
    code = (
        "import socket, threading; socket.getaddrinfo = lambda *_: threading.Event().wait();"
        "from hashrig.cli.main import main; main()"
    )
    flags = ["-a", "sha256d", "-o", "pool.invalid:1", "-u", "ann", "--timeout", "0.1"]
    done = subprocess.run(
        [sys.executable, "-c", code, "pool", "test", *flags], capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, "looking up pool.invalid timed out" in done.stdout) == (1, True)


async def test_the_pool_test_command(tmp_path):
    async with local(password=PASSWORD) as pool:
        flags = ("-a", "SHA256D", "-o", pool.url, "-u", "ann", "-p", PASSWORD)
        good = await asyncio.to_thread(hashrig, "pool", "test", *flags)
        assert good.returncode == 0, good.stderr
        assert good.stdout.count(" pass ") == 6
        entries = [
            {"url": pool.url, "algorithm": "sha256d", "user": "ann", "password": p} for p in (PASSWORD, "no")
        ]
        (tmp_path / "rig.yaml").write_text(json.dumps({"version": 1, "pools": entries}))
        mixed = await asyncio.to_thread(hashrig, "pool", "test", tmp_path / "rig.yaml", "--json")
    assert mixed.returncode == 1
    assert [report["steps"]["login"]["result"] for report in json.loads(mixed.stdout)] == ["pass", "fail"]
    assert PASSWORD not in good.stdout + mixed.stdout
