"""Two devices mine through a seeded series of faults in real processes, pools and config files."""

import asyncio
import contextlib
import os
import random
import signal
import sys
import time

import psutil
import pytest

from hashrig.testing.pool import LocalPool
from tests.mining.rig import TWO_DEVICES, Rig, alive, entry, labelled
from tests.mining.toy import TOY, TOY_DAG

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs POSIX signals and PoCL")
SEED = int(os.environ.get("SOAK_SEED", "1"))
GROWTH_ALLOWED = 16 << 20


class Havoc:
    """Each method named in FAULTS does one kind of harm, and waits until it has been noticed."""

    FAULTS = (
        *("kill_worker", "kill_loading_worker", "stop_worker", "hang", "crash", "lie", "go_quiet"),
        *("kill_checker", "stop_checker", "damage_light_caches"),
        *("drop_connections", "pool_outage", "job_storm", "new_epoch"),
        *("reload", "bad_reload"),
    )

    def __init__(self, rig, pools, devices, chance):
        self.rig, self.pools, self.devices, self.chance = rig, pools, devices, chance

    async def _harm_worker(self, harm):
        device = self.chance.choice(self.devices)
        harm(self.rig.worker(device))
        return (await self.rig.next("worker started", device=device))["pid"], device

    async def kill_worker(self):
        await self._harm_worker(lambda pid: os.kill(pid, signal.SIGKILL))

    async def kill_loading_worker(self):
        pid, device = await self._harm_worker(lambda pid: os.kill(pid, signal.SIGKILL))
        await asyncio.sleep(self.chance.uniform(0.3, 1.2))
        os.kill(pid, signal.SIGKILL)
        await self.rig.next("worker started", device=device)

    async def stop_worker(self):
        await self._harm_worker(lambda pid: os.kill(pid, signal.SIGSTOP))

    async def hang(self):
        await self._harm_worker(lambda pid: self.rig.fault(pid, "hang"))

    async def crash(self):
        await self._harm_worker(lambda pid: self.rig.fault(pid, "crash"))

    async def lie(self, mode="lie"):
        """A second offence parks the card, so the operator reloads to clear its record."""
        await self._harm_worker(lambda pid: self.rig.fault(pid, mode))
        self.rig.process.send_signal(signal.SIGHUP)
        await self.rig.next("config reloaded")

    async def go_quiet(self):
        await self.lie("quiet")

    async def kill_checker(self, number=signal.SIGKILL):
        os.kill(self.rig.checker(), number)
        await self.rig.next("checker started")

    async def stop_checker(self):
        await self.kill_checker(signal.SIGSTOP)

    async def damage_light_caches(self):
        for file in (self.rig.folder / "cache" / "datasets").glob("*.cache"):
            with contextlib.suppress(OSError):
                os.truncate(file, 1000)
        await self.kill_checker()

    async def drop_connections(self):
        self.chance.choice(self.pools).drop_connections()

    async def pool_outage(self):
        pool = self.chance.choice(self.pools)
        pool.faults.refuse_connections = True
        pool.drop_connections()
        await asyncio.sleep(self.chance.uniform(0.2, 2))
        pool.faults.refuse_connections = False

    async def job_storm(self):
        for _ in range(50):
            self.chance.choice(self.pools).new_job(clean=self.chance.random() < 0.5)
            await asyncio.sleep(0.005)

    async def new_epoch(self):
        self.pools[1].set_epoch(self.chance.randrange(4))

    async def reload(self):
        self.rig.reload(config(self.pools, self.chance))
        await self.rig.next("config reloaded")

    async def bad_reload(self):
        good = self.rig.file.read_text()
        self.rig.reload({"pools": "none"})
        await self.rig.next("the config was not reloaded")
        self.rig.file.write_text(good)


def config(pools, chance):
    """The second device is tied to the dataset algorithm, so that both are always being mined."""
    devices = labelled(chance.choice("ab"), chance.choice("ab"))
    devices[0]["batch_time"] = chance.choice(["5ms", "15ms"])
    devices[1]["algorithm"] = "toydag"
    return {"pools": [entry(pool) for pool in pools], "devices": devices, "mining": {"worker_timeout": "3s"}}


async def settled_footprint(rig):
    """The least of a few looks, which leaves out a cache builder or a connection that is just passing."""
    supervisor, looks = psutil.Process(rig.process.pid), []
    for _ in range(10):
        looks.append((supervisor.memory_info().rss, supervisor.num_fds(), supervisor.num_threads()))
        await asyncio.sleep(0.1)
    return [min(column) for column in zip(*looks, strict=True)]


@pytest.mark.parametrize(
    "faults", [len(Havoc.FAULTS), pytest.param(208, marks=[pytest.mark.full, pytest.mark.timeout(3600)])]
)
async def test_soak(tmp_path, faults):
    chance, options = random.Random(SEED), {"target": 2**237, "job_interval": 0.3}
    series = list(Havoc.FAULTS) * (faults // len(Havoc.FAULTS))
    chance.shuffle(series)
    async with (
        LocalPool(TOY, **options) as plain,
        LocalPool(TOY_DAG, **options) as with_dataset,
        Rig(tmp_path, config([plain, with_dataset], chance), env=TWO_DEVICES) as rig,
    ):
        devices = await rig.devices(2)
        havoc = Havoc(rig, [plain, with_dataset], devices, chance)
        await rig.mines(*devices)
        memory, descriptors, threads = before = await settled_footprint(rig)
        for number, fault in enumerate(series, 1):
            print(time.strftime("%X"), number, fault, flush=True)
            await getattr(havoc, fault)()
            await rig.mines(*devices)
        after = await settled_footprint(rig)
        current = {rig.checker(), *map(rig.worker, devices)}
        replaced = {
            event["pid"] for event in rig.seen("worker started") + rig.seen("checker started")
        } - current
        assert not any(map(alive, replaced))
        totals = await rig.stop(plain, with_dataset)
    print(f"{len(series)} faults; memory, descriptors, threads: {before} -> {after}; {totals}")
    assert len(replaced) >= faults // 2
    assert after[0] < memory + GROWTH_ALLOWED
    assert after[1] <= descriptors + 1
    assert after[2] <= threads + 1
