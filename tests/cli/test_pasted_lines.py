"""Other miners' command lines and `config init`'s questions, against a local pool."""

import asyncio
import contextlib
import json
import os
import subprocess

import pytest
import yaml

from hashrig.config import load_config
from hashrig.testing.pool import LocalPool
from tests.config.conftest import REGISTRY
from tests.mining.rig import until
from tests.support import HASHRIG, hashrig


async def mine(line, done, folder):
    """Run until `done`, and return the output."""
    miner = await asyncio.create_subprocess_exec(
        *HASHRIG, *line.split(), cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = asyncio.create_task(miner.stdout.read())
    try:
        await until(lambda: done() or miner.returncode is not None)
        assert miner.returncode is None, await output
    finally:
        if miner.returncode is None:
            miner.terminate()
    assert await miner.wait() == 0
    return (await output).decode()


async def test_a_pasted_line_mines_fails_over_and_names_what_it_passes_over(tmp_path):
    async with LocalPool("sha256d") as first, LocalPool("sha256d", difficulty=0.0001, password="y") as second:
        first.faults.refuse_logins = True
        line = f"--disable-cpu --algo BTC -o {first.url} -o {second.url} -u W -p y -w rig1 --log-file rig.log"
        output = await mine(line, lambda: second.accepted > 1, tmp_path)
    assert first.connections
    assert {share.user for share in second.shares} == {"W.rig1"}
    for text in (output, (tmp_path / "rig.log").read_text()):
        assert all(words in text for words in ("flag passed over", "--disable-cpu", "final summary"))


@pytest.mark.parametrize(
    ("algorithm", "line"),
    [
        ("etchash", "--algo ETCHASH --pool {} --user W.rig1 --pass x"),
        ("kawpow", "-a kawpow -o stratum+tcp://{} -u W -p x -w rig1"),
        ("etchash", "-a etchash -o ethproxy+tcp://{} -u W -w rig1 --log-file F"),
        ("kawpow", "--disable-cpu --algorithm kawpow --pool {} --wallet W.rig1"),
        ("ethash", "-a ethash -P stratum1+tcp://W.rig1@{}"),
    ],
)
@pytest.mark.full
async def test_pools_own_lines_log_in(tmp_path, algorithm, line):
    async with LocalPool(algorithm, settings=REGISTRY.algorithm(algorithm).settings.small) as pool:
        await mine("run " + line.format(f"127.0.0.1:{pool.port}"), lambda: pool.logins, tmp_path)
    assert set(pool.logins) == {"W.rig1"}


async def test_eth_proxy_gets_the_worker_in_its_own_field():
    requests = []

    async def note(reader, writer):
        requests.append(await reader.readline())
        writer.close()

    async with await asyncio.start_server(note, "127.0.0.1", 0) as server:
        url = f"ethproxy+tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        await asyncio.to_thread(
            hashrig, "pool", "test", "--algo", "etc", "-o", url, "-u", "ann", "-w", "rig1"
        )
    login = json.loads(next(filter(None, requests)))
    assert (login["method"], login["params"][0], login["worker"]) == ("eth_submitLogin", "ann", "rig1")


def test_an_unknown_flag_is_refused():
    done = hashrig("-a", "kawpow", "-o", "127.0.0.1:1", "-u", "W", "--frobnicate=hunter2")
    assert (done.returncode, done.stderr.partition(";")[0]) == (2, "error: unknown flag --frobnicate")


LINE = ["-a", "rvn", "-o", "a.invalid:1", "-u", "W", "-p", "${y", "--no-watchdog"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["t-rex.exe", *LINE, "--output", "rig.yaml"],
        [" ".join(LINE), "-o", "rig.yaml"],
        pytest.param(["--output=rig.yaml", "--", *LINE], marks=pytest.mark.full),
        pytest.param(
            ["./t-rex " + " ".join(LINE[2:]), "-a", "rvn", "-o", "rig.yaml"], marks=pytest.mark.full
        ),
    ],
)
def test_a_line_is_imported_in_quotes_or_not(tmp_path, arguments):
    done = hashrig("config", "import", *arguments, cwd=tmp_path)
    assert done.stderr.startswith("left out: --no-watchdog: ")
    (pool,) = load_config(tmp_path / "rig.yaml", REGISTRY).pools
    assert (pool.name, pool.algorithm, pool.password.get_secret_value()) == ("a.invalid:1", "kawpow", "${y")


async def test_init_asks_on_a_terminal_until_the_pool_passes_and_its_config_mines(tmp_path):
    emulator, screen = pytest.importorskip("pty").openpty()
    async with LocalPool("sha256d", difficulty=0.0001, user="W.rig1") as pool:
        answers = ["bitcon", "BTC", "127.0.0.1", pool.url, "wrong", "n", "", "", " W.rig1 "]
        os.write(emulator, "".join(f"{answer}\n" for answer in answers).encode())
        asking = await asyncio.create_subprocess_exec(
            *HASHRIG, "config", "init", cwd=tmp_path, stdin=screen, stdout=screen, stderr=screen
        )
        os.close(screen)
        shown = bytearray()
        with contextlib.suppress(OSError):
            while piece := await asyncio.to_thread(os.read, emulator, 4096):
                shown += piece
        os.close(emulator)
        assert await asking.wait() == 0, shown.decode()
        for words in (b"unknown algorithm 'bitcon'", b"the port is missing", b"The pool failed the test"):
            assert words in shown
        written = yaml.safe_load((tmp_path / "hashrig.yaml").read_text())
        assert written["pools"] == [{"algorithm": "sha256d", "url": pool.url, "user": "W.rig1"}]
        await mine("run --log-file rig.log", lambda: pool.accepted, tmp_path)
    assert "final summary" in (tmp_path / "rig.log").read_text()
