import ctypes
import json
import os
import sys

import pytest

from hashrig.testing.pool import LocalPool
from tests.devices.hardware import nvidia
from tests.devices.hardware.conftest import API, FAST, ask, problems
from tests.mining.rig import alive, entry, until
from tests.mining.toy import TOY, TOY_DAG

RECORD = """
import json, os, sys
facts = {name[8:]: value for name, value in os.environ.items() if name.startswith("HASHRIG_")}
print(json.dumps(facts), file=open(sys.argv[1], "a"))
"""
PTRACE_SEIZE, WAIT_FOR_ANY_KIND = 0x4206, 0x40000000


@pytest.fixture
def calls(tmp_path):
    """Calling it gives the variables of each run of `calls.command`."""
    (file := tmp_path / "hook-calls").touch()

    def calls():
        return [json.loads(line) for line in file.read_text().split("\n")[:-1]]

    calls.command = [sys.executable, "-Sc", RECORD.strip().replace("\n", "; "), str(file)]
    return calls


async def test_hooks_get_their_facts_and_a_slow_one_is_killed(hardware, calls):
    hostile, pids = "$(touch pwned); `id` 'x\"", hardware.folder / "pids"
    hooks = {"switch": calls.command, "parked": calls.command}
    async with LocalPool(TOY, **FAST) as plain, LocalPool(TOY_DAG, **FAST) as dag:
        first, second = (
            {"rig": "shed", "pools": [entry(plain, name="old")]},
            {"pools": [entry(dag, name=hostile)]},
        )
        async with hardware.rig(first | {"hooks": hooks, "api": API}, "nvidia") as rig:
            await rig.next("share accepted")
            await rig.until(lambda: not problems(rig))
            # Hooks look at the cards twice a second, and must have seen this one mine its first pool.
            mining_at = ask(rig)["uptime"]
            await rig.until(lambda: ask(rig)["uptime"] > mining_at + 1)
            rig.reload(first | second | {"hooks": hooks})
            await rig.next("hook ran", hook="switch")
            expected = {
                "EVENT": "switch",
                "RIG": "shed",
                "DEVICE": "cpu-pocl-0",
                "DEVICE_INDEX": "0",
                "DEVICE_NAME": "nvidia",
                "PCI": nvidia.PCI,
                "POOL": hostile,
                "ALGORITHM": "toydag",
                "PREVIOUS_POOL": "old",
                "PREVIOUS_ALGORITHM": "toy",
            }
            assert expected.items() <= calls()[0].items()

            slow = f"sh -c 'sleep 600 & echo $! > {pids}; wait'"
            rig.reload(first | {"hooks": hooks | {"switch": slow, "timeout": "2s"}})
            assert (await rig.next("a hook failed"))["reason"] == "it was killed after 2 s"
            await until(lambda: not alive(int(pids.read_text())))
            rig.reload(first | {"hooks": hooks})
            await rig.next("share accepted")

            rig.fault("a", "lie")
            await rig.next("hook ran", hook="parked")
            await rig.stop(plain, dag)
    assert [call["EVENT"] for call in calls()] == ["switch", "parked"]
    assert "toy" in calls()[1]["REASON"]


async def test_a_worker_that_cannot_be_killed_is_a_stuck_card(hardware, calls):
    """A tracer that does not answer keeps a killed process from ending, as a driver can."""
    async with LocalPool(TOY, **FAST) as pool:
        config = {"pools": [entry(pool)], "api": API, "mining": {"worker_timeout": "3s"}}
        async with hardware.rig(config | {"hooks": {"stuck": calls.command}}, "nvidia") as rig:
            (device,) = await rig.devices(1)
            await rig.mines(device)
            pid = rig.worker(device)
            if ctypes.CDLL(None).ptrace(*map(ctypes.c_long, (PTRACE_SEIZE, pid, 0, 0))):
                pytest.skip("ptrace is not allowed here")
            try:
                rig.fault(pid, "hang")
                await rig.next("hook ran", hook="stuck")
                assert "only a reboot" in problems(rig)["device_stuck"]
            finally:
                os.kill(pid, 9)
                os.waitpid(pid, WAIT_FOR_ANY_KIND)  # noqa: ASYNC222
            await rig.until(lambda: "device_stuck" not in problems(rig))
            await rig.stop(pool)
    assert [(call["EVENT"], call["PID"]) for call in calls()] == [("stuck", str(pid))]
