"""Reload, pause and heat, and work that changes under a running worker."""

import asyncio
import contextlib
import os
import signal
import sys
from dataclasses import replace

import pytest

from hashrig.algorithm import Work
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.registry import installed_plugins
from hashrig.config import config_from_values
from hashrig.devices.discovery.survey import find_devices
from hashrig.devices.runtime import tuned
from hashrig.devices.runtime.planning import plan_spec
from hashrig.errors import HashrigError
from hashrig.mining.shares.pipeline import CAPACITY
from hashrig.mining.supervisor import Supervisor
from hashrig.testing.pool import LocalPool
from tests.mining.rig import TWO_DEVICES, Rig, entry, toy_environment, until
from tests.mining.toy import PERIOD_BLOCKS, TOY, TOY_DAG, TOY_PERIODS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs POSIX signals and PoCL")
FAST = {"share_rate": 20, "job_interval": 0.3}
PCI = "0000:03:00.0"


async def test_a_reload_changes_only_what_differs(tmp_path):
    async with LocalPool(TOY, **FAST) as kept, LocalPool(TOY_DAG, **FAST) as added:
        config = {"pools": [entry(kept, name="kept")]}
        async with Rig(tmp_path, config, env=TWO_DEVICES) as rig:
            first, second = await rig.devices(2)
            await rig.mines(first, second)

            for bad, cause in [({"pols": []}, "rig.yaml:1"), ({"devices": ["nothing"]}, "matches no device")]:
                rig.reload(config | bad)
                refusal = await rig.next("the config was not reloaded")
                assert cause in str(refusal["problems"])
                await rig.mines(first, second)

            pools = [entry(added, name="added"), entry(kept, name="kept")]
            rig.reload({"pools": pools, "devices": [{"select": 0, "algorithm": "toy", "batch_time": "5ms"}]})
            await rig.mines(second, pool="added")
            await rig.mines(first, pool="kept")

            rig.reload({"pools": pools, "devices": [{"select": 0, "enabled": False}]})
            await rig.until(lambda: rig.worker(first) not in rig.survivors())
            await rig.mines(second)
            await rig.stop(kept, added)
    assert (kept.connections, len(rig.seen("worker started"))) == (1, 2)
    assert len(rig.seen("self-test passed", device=first)) == 1


async def test_a_dead_pool_hands_over_to_one_with_another_algorithm_and_back(tmp_path):
    async with (
        LocalPool(TOY, **FAST) as main,
        LocalPool(TOY_DAG, **FAST) as backup,
        Rig(tmp_path, {"pools": [entry(main, name="main"), entry(backup, name="backup")]}) as rig,
    ):
        await rig.next("share accepted", pool="main")
        main.faults.refuse_connections = True
        main.drop_connections()
        await rig.next("share accepted", pool="backup")
        main.faults.refuse_connections = False
        backup.faults.refuse_connections = True
        backup.drop_connections()
        await rig.next("share accepted", pool="main")
        await rig.stop(main, backup)


async def test_epochs_and_periods_change_while_mining(tmp_path):
    async with (
        LocalPool(TOY_PERIODS, dialect="ethproxy", share_rate=20) as pool,
        Rig(tmp_path, {"pools": [entry(pool)]}) as rig,
    ):
        await rig.until(lambda: pool.shares and rig.seen("light cache ready", epoch=1))
        for _ in range(2 * PERIOD_BLOCKS):
            pool.new_job()
            await rig.until(lambda: pool.shares[-1].job.height == pool.jobs[-1].height)
        assert len(rig.seen("self-test passed")) == 1
        pool.set_epoch(1)
        await rig.until(lambda: pool.shares[-1].work.epoch == 1)
        await rig.stop(pool)
    assert len({share.work.height // PERIOD_BLOCKS for share in pool.shares}) == 4
    assert len(rig.seen("cache builder started", epoch=1)) == 1
    rig.assert_no_faults()


@pytest.mark.parametrize(("mask", "versions"), [(0x1FFFE000, 2), (0, 1)])
async def test_versions_are_rolled_only_where_the_pool_grants_it(tmp_path, mask, versions):
    async with (
        LocalPool(TOY, version_mask=mask, **FAST) as pool,
        Rig(tmp_path, {"pools": [entry(pool)]}) as rig,
    ):
        await rig.until(lambda: pool.accepted >= 40)
        await rig.stop(pool)
    assert len({share.work.header[:4] for share in pool.shares}) == versions


async def test_a_flood_of_shares_is_bounded_and_accounted_for(tmp_path):
    async with (
        LocalPool(TOY, target=2**255) as pool,
        Rig(tmp_path, {"pools": [entry(pool)], "mining": {"worker_timeout": "1h"}}) as rig,
    ):
        await rig.until(lambda: pool.accepted and rig.seen("the difficulty is far too low"))
        os.kill(rig.checker(), signal.SIGSTOP)
        await rig.next("shares are being dropped")
        totals = await rig.stop(pool)
    assert totals["dropped"] > CAPACITY
    assert rig.seen("final summary")[0]["hashes"] > 100 * totals["found"]


async def test_a_rate_far_below_the_tuned_one_is_reported(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(tmp_path / "state"))
    for device in (await find_devices()).devices:
        spec = plan_spec(TOY, device.limits, Work(bytes(76)), Choices(), True)
        tuned.save(device, spec, {"label": "b"}, 1e15)
    async with LocalPool(TOY) as pool, Rig(tmp_path, {"pools": [entry(pool)]}) as rig:
        assert (await rig.next("the rate is far below"))["tuned"] == "1000 TH/s"


async def test_two_devices_share_a_pool_whose_jobs_have_one_header(tmp_path):
    async with (
        LocalPool(TOY, dialect="getwork", target=2**236) as pool,
        Rig(tmp_path, {"pools": [entry(pool)]}, env=TWO_DEVICES) as rig,
    ):
        await rig.mines(*await rig.devices(2) * 3)
        await rig.stop(pool)


@pytest.fixture
def toy_installed(tmp_path, monkeypatch):
    for name, value in toy_environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(tmp_path / "site")
    installed_plugins.cache_clear()
    yield
    installed_plugins.cache_clear()


@contextlib.asynccontextmanager
async def supervising(values):
    async def on_a_pci_bus():
        survey = await find_devices()
        return replace(survey, devices=tuple(replace(device, pci=PCI) for device in survey.devices))

    supervisor = Supervisor(config_from_values(values, installed_plugins()), find_devices=on_a_pci_bus)
    running = asyncio.create_task(supervisor.run())
    try:
        yield supervisor
    finally:
        supervisor.stop()
        await running


@pytest.mark.usefixtures("toy_installed")
async def test_heat_and_the_operator_pause_a_card_without_unloading_it(tmp_path, monkeypatch):
    sensor = tmp_path / f"sys/bus/pci/devices/{PCI}/hwmon/hwmon0/temp1_input"
    sensor.parent.mkdir(parents=True)
    sensor.write_text("95000")
    monkeypatch.setenv("HASHRIG_SYSFS", str(tmp_path / "sys"))

    async with LocalPool(TOY, **FAST) as pool, supervising({"pools": [entry(pool)]}) as supervisor:

        def card(wanted):
            return until(
                lambda: next(filter(wanted, supervisor.snapshot().devices), None), supervisor.snapshot
            )

        hot = await card(lambda now: (now.state, now.pause, now.detail) == ("paused", "heat", "too hot"))
        assert (hot.sensors.temperature, hot.rate) == (95, 0)
        sensor.write_text("60000")
        mining = await card(lambda now: now.rate and now.shares.accepted)

        supervisor.pause(mining.id)
        await asyncio.sleep(2.5)
        paused = await card(lambda now: now.state == "paused")
        await asyncio.sleep(1.5)
        assert supervisor.snapshot().devices[0].effort.hashes == paused.effort.hashes
        supervisor.resume()
        resumed = await card(lambda now: now.rate and now.shares.accepted > paused.shares.found)
        assert (resumed.pid, resumed.restarts) == (mining.pid, 0)
        with pytest.raises(HashrigError, match="no device 'nope'"):
            supervisor.pause("nope")
    assert supervisor.snapshot().shares.pending == 0
