"""Two devices mine through a seeded series of faults in real processes, pools and config files."""

import asyncio
import contextlib
import os
import random
import signal
import sqlite3
import sys
import time

import psutil
import pytest

from hashrig.profit.history.writer import request_write
from hashrig.testing.pool import LocalPool
from tests.mining.rig import TWO_DEVICES, Rig, alive, entry, labelled
from tests.mining.toy import TOY, TOY_DAG
from tests.profit.helpers import prices, set_clock_error

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs POSIX signals and PoCL")
SEED = int(os.environ.get("SOAK_SEED", "1"))
GROWTH_ALLOWED = 16 << 20


class Havoc:
    """Each method named in FAULTS does one kind of harm, and waits until it has been noticed."""

    REPLACE_A_PROCESS = (
        *("kill_worker", "kill_loading_worker", "stop_worker", "hang", "crash", "lie", "go_quiet"),
        *("kill_checker", "stop_checker", "damage_light_caches"),
    )
    FAULTS = (
        *REPLACE_A_PROCESS,
        *("drop_connections", "pool_outage", "job_storm", "new_epoch", "alternating_epochs"),
        *("redirect", "refusal_with_a_wrong_id", "unpushed_work"),
        *("reload", "bad_reload"),
        *("kill_every_worker", "empty_compiled_kernels"),
        *("stall_output", "lose_state_folder", "common_password"),
        *("price_file_hangs", "clock_jump"),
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

    async def kill_every_worker(self):
        for device in self.devices:
            os.kill(self.rig.worker(device), signal.SIGKILL)
        await self.rig.next("worker started", len(self.devices))

    async def empty_compiled_kernels(self):
        """The files are replaced, as after a power cut: a running process has mapped the old ones."""
        for file in list((self.rig.folder / "cache" / "pocl").rglob("program.bc")):
            file.unlink()
            file.touch()
        await self.kill_worker()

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

    async def redirect(self):
        self.pools[1].redirect()
        await self.rig.next("pool notice")

    async def refusal_with_a_wrong_id(self):
        pool = self.pools[1]
        pool.faults.refuse_logins = pool.faults.wrong_ids = True
        pool.drop_connections()
        await self.rig.next("pool is down", stage="login")
        pool.faults.refuse_logins = pool.faults.wrong_ids = False

    async def unpushed_work(self):
        """The second pool speaks eth-proxy."""
        pool, accepted = self.pools[1], len(self.pools[1].shares)
        pool.faults.no_pushes = True
        pool.drop_connections()
        await self.rig.next("pool is ready", dialect="ethproxy")
        pool.new_job()
        height = pool.jobs[-1].height
        await self.rig.until(lambda: any(share.job.height == height for share in pool.shares[accepted:]))
        pool.faults.no_pushes = False

    async def job_storm(self):
        for _ in range(50):
            self.chance.choice(self.pools).new_job(clean=self.chance.random() < 0.5)
            await asyncio.sleep(0.005)

    async def new_epoch(self):
        self.pools[1].set_epoch(self.chance.randrange(4))

    async def alternating_epochs(self):
        pool, device, since = self.pools[1], self.devices[1], len(self.rig.events)
        for epoch in self.chance.sample(range(4), 2) * 3:
            pool.set_epoch(epoch)
            await self.rig.until(lambda: pool.shares[-1].work.epoch == pool.epoch)
        # The fault before this one may have left a load under way.
        assert len(self.rig.seen("self-test passed", since, device=device)) <= 3

    async def reload(self):
        self.rig.reload(config(self.pools, self.chance, self.rig.folder))
        await self.rig.next("config reloaded")

    async def bad_reload(self):
        good = self.rig.file.read_text()
        self.rig.reload({"pools": "none"})
        await self.rig.next("the config was not reloaded")
        self.rig.file.write_text(good)

    async def stall_output(self):
        """Nothing reads the log, and shares must reach the pools all the same."""
        pipe = self.rig.process._transport.get_pipe_transport(1)
        pipe.pause_reading()
        await self.job_storm()
        before = sum(pool.accepted for pool in self.pools)
        await self.rig.until(lambda: sum(pool.accepted for pool in self.pools) > before)
        pipe.resume_reading()

    async def lose_state_folder(self):
        state = self.rig.folder / "state"
        away = state.rename(state.with_name("away"))
        state.touch()
        await self.reload()
        await self.rig.until(lambda: self.rig.seen("the state folder"))
        state.unlink()
        away.rename(state)

    async def common_password(self):
        values = config(self.pools, self.chance, self.rig.folder)
        values["pools"][0]["password"] = self.chance.choice(["1", "pool", "password"])
        self.rig.reload(values)
        await self.rig.next("config reloaded")

    async def price_file_hangs(self):
        """A FIFO stands for a network share that has died, and later comes back."""
        file, fifo, saved = (self.rig.folder / name for name in ("prices", "fifo", "saved"))
        os.mkfifo(fifo)
        os.link(file, saved)
        os.link(fifo, saved.with_name("next"))
        saved.with_name("next").replace(file)
        await self.rig.next("the feed failed")
        await self.rig.mines(*self.devices)
        saved.replace(file)
        os.close(os.open(fifo, os.O_RDWR))
        fifo.unlink()
        await self.rig.next("the feed works again")

    async def clock_jump(self):
        def stored():
            with contextlib.closing(sqlite3.connect(history)) as database:
                return set(database.execute("SELECT * FROM prices"))

        history = self.rig.folder / "history"
        await asyncio.to_thread(request_write, history)
        before = stored()
        set_clock_error(self.rig.folder, self.chance.choice([1, -1]) * 365 * 86400)
        await self.reload()
        await self.rig.mines(*self.devices)
        await asyncio.to_thread(request_write, history)
        set_clock_error(self.rig.folder, 0)
        assert before
        assert before <= stored()


def config(pools, chance, folder):
    """The second device is tied to the dataset algorithm, so that both are always being mined."""
    devices = labelled(chance.choice("ab"), chance.choice("ab"))
    devices[0]["batch_time"] = chance.choice(["5ms", "15ms"])
    devices[1]["algorithm"] = "toydag"
    feed = {"kind": "file", "file": str(folder / "prices"), "interval": 0.2, "timeout": 2, "max_age": 600}
    profit = {"feeds": [feed], "benchmark_time": 0.2, "min_stay": 0, "history_file": str(folder / "history")}
    return {
        "pools": [entry(pool) for pool in pools],
        "devices": devices,
        "mining": {"worker_timeout": "3s"},
        "profit": profit,
    }


async def settled_footprint(rig):
    """The least of a few looks, which leaves out a cache builder or a connection that is just passing."""
    supervisor, looks = psutil.Process(rig.process.pid), []
    for _ in range(10):
        looks.append((supervisor.memory_info().rss, supervisor.num_fds(), supervisor.num_threads()))
        await asyncio.sleep(0.1)
    return [min(column) for column in zip(*looks, strict=True)]


@pytest.mark.full
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("faults", [216])
async def test_soak(tmp_path, faults):
    chance, options = random.Random(SEED), {"target": 2**237, "job_interval": 0.3}
    series = list(Havoc.FAULTS) * (faults // len(Havoc.FAULTS))
    chance.shuffle(series)
    (tmp_path / "prices").write_bytes(prices(toy=1e-9))
    set_clock_error(tmp_path, 0)
    folders = {"HASHRIG_STATE_DIR": str(tmp_path / "state"), "TMPDIR": str(tmp_path)}
    async with (
        LocalPool(TOY, **options) as plain,
        LocalPool(TOY_DAG, dialect="ethproxy", **options) as with_dataset,
        Rig(tmp_path, config([plain, with_dataset], chance, tmp_path), env=TWO_DEVICES | folders) as rig,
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
    assert "***" not in str(rig.events)
    assert len(replaced) >= sum(fault in Havoc.REPLACE_A_PROCESS for fault in series)
    assert after[0] < memory + GROWTH_ALLOWED
    assert after[1] <= descriptors + 1
    assert after[2] <= threads + 1
