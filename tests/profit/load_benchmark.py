"""Measures what `profit` costs the supervisor of a paused rig.

Run `python -m tests.profit.load_benchmark CARDS SECONDS POOLS... [--down]`. With `--down`, every pool but the
last refuses connections.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

import psutil

from hashrig.testing.pool import LocalPool
from tests.mining.rig import Rig, entry
from tests.monitor.helpers import BEARER, TOKEN, http
from tests.profit.helpers import prices


async def measure(folder, cards, seconds, pools, down):
    """Bytes are those that the kernel sends to the disk, so the folder must be on one."""
    (file := folder / "prices.json").write_bytes(prices(sha256d=1e-9))
    env = {"POCL_DEVICES": " ".join(["pthread"] * cards), "HASHRIG_STATE_DIR": str(folder / "state")}
    async with LocalPool("sha256d", share_rate=1) as pool, LocalPool("sha256d") as dead:
        dead.faults.refuse_connections = True
        servers = [dead if down else pool] * (pools - 1) + [pool]
        config = {
            "pools": [entry(each, name=f"pool-{i}", user=f"wallet.{i}") for i, each in enumerate(servers)],
            "devices": list(range(cards)),
            "profit": {"feeds": [{"kind": "file", "file": str(file)}], "benchmark_time": 0.2},
            "api": {"listen": 0, "token": TOKEN},
        }
        async with Rig(folder, config, env=env, toy=False) as rig:
            await rig.until(lambda: rig.seen("rate measured"))
            port = int(rig.seen("api listening")[0]["address"].rpartition(":")[2])
            await http(port, "/api/v1/pause", BEARER, "POST")
            await asyncio.sleep(2)
            supervisor = psutil.Process(rig.process.pid)
            cpu, written = sum(supervisor.cpu_times()[:2]), supervisor.io_counters().write_bytes
            await asyncio.sleep(seconds)
            cpu, written = (
                sum(supervisor.cpu_times()[:2]) - cpu,
                supervisor.io_counters().write_bytes - written,
            )
            print(f"{pools} pools: {cpu / seconds:.1%} of a core, {written / seconds * 0.0864:.0f} MB a day")
            await rig.stop()


if __name__ == "__main__":
    cards, seconds, *counts = (int(word) for word in sys.argv[1:] if word != "--down")
    for count in counts:
        with tempfile.TemporaryDirectory(dir=".") as name:
            asyncio.run(measure(Path(name).absolute(), cards, seconds, count, "--down" in sys.argv))
