"""The real algorithms through the real commands, with shares judged by hash code that is not ours."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys

import pytest

from hashrig.testing.pool import LocalPool
from tests.judges import JUDGES
from tests.mining.rig import Rig, entry, toy_environment
from tests.mining.toy import TOY
from tests.support import HASHRIG, hashrig

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.mark.parametrize("name", ["sha256d", "groestl", "diamond", "neoscrypt"])
async def test_shares_are_accepted(tmp_path, name):
    async with (
        LocalPool(name, judge=JUDGES[name], share_rate=5, job_interval=1) as pool,
        Rig(tmp_path, {"pools": [entry(pool)]}, toy=False) as rig,
    ):
        await rig.next("share accepted", 5)
        await rig.stop(pool)
    (summary,) = rig.seen("final summary")
    assert (summary["algorithm"], summary["rejected"], summary["hardware_errors"]) == (name, 0, 0)
    assert summary["hashes"] > 0


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("dataset", ["small", pytest.param("real", marks=pytest.mark.full)])
async def test_ethash_in_both_dialects(tmp_path, dataset):
    """The reference code knows only the real dataset, which a CPU takes minutes to build."""
    settings = {"dataset": "small"} if dataset == "small" else {}
    options = {"settings": settings, "judge": None if settings else JUDGES["ethash"], "target": 2**244}
    config = {"algorithms": {"ethash": settings}}
    async with (
        LocalPool("ethash", dialect="ethstratum1", **options) as stratum,
        LocalPool("ethash", dialect="ethproxy", **options) as proxy,
        Rig(
            tmp_path, config | {"pools": [entry(stratum)]}, toy=False, env={"POCL_MAX_PTHREAD_COUNT": "2"}
        ) as rig,
    ):
        await rig.until(lambda: stratum.accepted >= 3, deadline=1500)
        rig.reload(config | {"pools": [entry(proxy)]})
        await rig.until(lambda: proxy.accepted >= 3)
        await rig.stop(stratum, proxy)
    assert len(rig.seen("self-test passed")) == 1
    assert rig.seen("loading", stage="dataset")


async def test_ethash_changes_epoch_while_mining(tmp_path):
    small = {"dataset": "small"}
    async with (
        LocalPool("ethash", settings=small, share_rate=5) as pool,
        Rig(tmp_path, {"pools": [entry(pool)], "algorithms": {"ethash": small}}, toy=False) as rig,
    ):
        await rig.until(lambda: pool.shares and rig.seen("light cache ready", epoch=1))
        pool.set_epoch(1)
        await rig.until(lambda: pool.shares[-1].work.epoch == 1)
        await rig.stop(pool)
    assert len(rig.seen("worker started")) == 1


def test_the_demo_says_when_it_uses_a_small_dataset():
    done = hashrig("demo", "-a", "Ethash", "--seconds", 1, "--log-format", "json")
    assert done.returncode == 0, done.stdout + done.stderr
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert any(event.get("dataset") == "small" for event in events)
    assert events[-1]["accepted"] > 0


def test_the_demo_fails_without_an_accepted_share(tmp_path):
    environment = toy_environment(tmp_path)
    (tmp_path / "faults" / "a").write_text("lie")
    done = hashrig("demo", "-a", "toy", env=environment)
    assert done.returncode == 1
    assert "failed its self-test" in done.stderr


def test_a_terminal_gets_the_live_table(tmp_path):
    ours, theirs = os.openpty()
    environment = {**os.environ, **toy_environment(tmp_path), "TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(
        [*HASHRIG, "demo", "-a", "toy", "--seconds", "1"], stdout=theirs, env=environment
    ) as demo:
        os.close(theirs)
        screen = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while data := terminal.read(4096):
                screen += data
    assert demo.returncode == 0
    assert b"By shares" in screen
    assert b"share accepted" not in screen


async def test_flags_are_enough_and_the_password_stays_out_of_the_log(tmp_path):
    async with LocalPool(TOY, user="ann@mail.invalid", password="hunter2") as pool:
        flags = ["-a", "TOY", "-o", f"127.0.0.1:{pool.port}", "-u", "ann@mail.invalid", "-p", "hunter2"]
        done = await asyncio.to_thread(
            hashrig, "run", *flags, "--seconds", 4, "--log-level", "debug", env=toy_environment(tmp_path)
        )
    assert done.returncode == 0, done.stderr
    assert pool.logins == ["ann@mail.invalid"]
    assert "hunter2" not in done.stdout + done.stderr
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "hashrig config init"),
        (["-a", "sha256d"], "give --pool too"),
        (["rig.yaml", "-u", "me"], "either a config file or"),
        (["missing.yaml"], "missing.yaml"),
        (["-a", "sha265d", "-o", "127.0.0.1:1", "-u", "me"], "did you mean 'sha256d'"),
        (["--seconds", "nan"], "above 0"),
    ],
)
def test_run_names_what_is_wrong(tmp_path, arguments, cause):
    done = hashrig("run", *arguments, cwd=tmp_path)
    assert done.returncode != 0
    assert cause in done.stderr


def test_run_finds_the_config_in_the_current_folder(tmp_path):
    (tmp_path / "hashrig.yaml").write_text("pols: []\n")
    assert "hashrig.yaml:1" in hashrig("run", cwd=tmp_path).stderr


def test_a_worker_imports_nothing_heavy():
    code = "import sys, hashrig.mining.worker.main as w; w.installed_plugins(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numba", "aiohttp", "rich"} & set(modules.split())
