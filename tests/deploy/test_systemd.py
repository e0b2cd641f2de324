import asyncio
import json
import shlex
import socket
import subprocess
import sys
import uuid

import psutil
import pytest

from hashrig.cli.mining.systemd import Notifier
from tests.deploy.helpers import DEPLOY
from tests.mining.rig import Rig, entry
from tests.support import program

UNIT = DEPLOY / "systemd" / "hashrig.service"


def settings(key):
    return [line.split("=", 1)[1] for line in UNIT.read_text().splitlines() if line.startswith(f"{key}=")]


class Manager(asyncio.DatagramProtocol):
    def __init__(self):
        self.messages = []

    def datagram_received(self, data, _):
        self.messages.append(dict(line.split("=", 1) for line in data.decode().split("\n")))

    def having(self, key):
        return [message for message in self.messages if key in message]


async def reload_as_the_unit_does(rig):
    """The unit's own ExecReload lines, in order, until one fails."""
    environment = {"PATH": f"{sys.prefix}/bin:/usr/bin:/bin", "MAINPID": str(rig.process.pid)}
    for line in settings("ExecReload"):
        command = shlex.split(line.replace("/etc/hashrig/rig.yaml", str(rig.file)))
        done = await asyncio.to_thread(
            subprocess.run, command, env=environment, capture_output=True, text=True
        )
        if done.returncode:
            return done.stderr
    return None


async def test_a_rig_reports_its_whole_life(tmp_path, start_pool):
    address, manager = f"hashrig-test-{uuid.uuid4()}", Manager()
    channel, _ = await asyncio.get_running_loop().create_datagram_endpoint(
        lambda: manager, local_addr=f"\0{address}", family=socket.AF_UNIX
    )
    pool = start_pool()
    good, bad = {"pools": [entry(pool)]}, {"pools": [entry(pool, algorithm="sha257")]}
    environment = {"NOTIFY_SOCKET": f"@{address}", "WATCHDOG_USEC": "400000"}
    async with Rig(tmp_path, good, env=environment, toy=False) as rig:
        (device,) = await rig.devices(1)
        await rig.mines(device)
        await rig.until(lambda: len(manager.having("WATCHDOG")) >= 3)
        assert manager.having("READY") == [{"READY": "1"}]
        for pid in (rig.worker(device), rig.checker()):
            inherited = psutil.Process(pid).environ()
            assert "PATH" in inherited
            assert not inherited.keys() & environment.keys()

        rig.write(bad)
        assert "unknown algorithm 'sha257'" in await reload_as_the_unit_does(rig)
        assert not manager.having("RELOADING")
        rig.reload(bad)
        await rig.until(lambda: len(manager.having("READY")) == 2)
        assert "the running one stays" in manager.having("READY")[1]["STATUS"]
        assert "sha257" in manager.having("READY")[1]["STATUS"]
        await rig.mines(device)

        rig.write({"pools": [entry(pool, user="other")]})
        assert await reload_as_the_unit_does(rig) is None
        await rig.until(lambda: "other" in pool.logins and len(manager.having("READY")) == 3)
        assert manager.having("READY")[2]["STATUS"] == ""
        await rig.stop(pool)
    async with asyncio.timeout(60):
        while not manager.having("STOPPING"):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    channel.close()
    states = [next(iter(message)) for message in manager.messages if "WATCHDOG" not in message]
    assert states == ["READY", "RELOADING", "READY", "RELOADING", "READY", "STOPPING"]
    assert all(int(message["MONOTONIC_USEC"]) > 0 for message in manager.having("RELOADING"))


def test_a_manager_that_is_gone_or_reads_nothing_stops_nobody(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Notifier("notify", 1.0).ready()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as deaf:
        deaf.bind("notify")
        Notifier("notify", None).alive()
        notifier = Notifier("notify", 1e-9)
        notifier.ready()
        for _ in range(5000):
            notifier.alive()
        assert [deaf.recv(100), deaf.recv(100)] == [b"READY=1", b"WATCHDOG=1"]


def test_systemd_accepts_the_unit():
    done = subprocess.run([program("systemd-analyze"), "verify", UNIT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert UNIT.name not in done.stdout + done.stderr


def test_the_drop_in_for_clocks_gives_root_and_sysfs_and_no_more(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text() + UNIT.with_name("clocks.conf").read_text())
    command = [program("systemd-analyze"), "security", "--offline=true", "--json=short"]
    done = [subprocess.run([*command, file], capture_output=True, text=True) for file in (UNIT, unit)]
    assert UNIT.name not in done[1].stderr
    before, after = ({check["name"] for check in json.loads(each.stdout) if check["set"]} for each in done)
    assert before - after - {"RemoveIPC="} == {
        "User=/DynamicUser=",
        "CapabilityBoundingSet=~CAP_SYS_ADMIN",
        "ProtectKernelTunables=",
    }


def test_the_unit_is_hardened_and_leaves_the_cards_and_compilers_alone():
    command = [
        program("systemd-analyze"),
        "security",
        "--offline=true",
        "--threshold=25",
        "--json=short",
        UNIT,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    applied = {check["name"]: check["set"] for check in json.loads(done.stdout)}
    assert applied["User=/DynamicUser="]
    for name in (
        "PrivateDevices=",
        "DeviceAllow=",
        "ProtectClock=",
        "MemoryDenyWriteExecute=",
        "ProcSubset=",
    ):
        assert not applied[name]


@pytest.mark.parametrize("key", ["User", "SupplementaryGroups"])
def test_sysusers_makes_the_accounts_that_the_unit_needs(key, tmp_path):
    (tmp_path / "etc").mkdir()
    command = [program("systemd-sysusers"), "--dry-run", f"--root={tmp_path}", UNIT.with_suffix(".sysusers")]
    done = subprocess.run(command, capture_output=True, text=True)
    for name in settings(key)[0].split():
        assert f"Creating {'user' if key == 'User' else 'group'} '{name}'" in done.stderr
