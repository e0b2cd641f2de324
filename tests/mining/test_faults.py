"""Faults in real processes: what is replaced, what is parked, and what never reaches a pool."""

import asyncio
import os
import signal
import sys

import pytest

from hashrig.testing.pool import LocalPool
from tests.mining.rig import TWO_DEVICES, Rig, alive, entry, labelled, until
from tests.mining.toy import TOY, TOY_BAD_ANSWER, TOY_DAG

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs POSIX signals and PoCL")
FAST = {"share_rate": 20, "job_interval": 0.3}


async def test_a_failed_worker_is_replaced_while_the_other_mines_on(tmp_path):
    async with LocalPool(TOY, **FAST) as pool:
        config = {"pools": [entry(pool)], "mining": {"worker_timeout": "3s"}}
        async with Rig(tmp_path, config, env=TWO_DEVICES) as rig:
            victim, other = await rig.devices(2)
            await rig.mines(victim, other)
            for harm, reason in [
                (lambda pid: os.kill(pid, signal.SIGKILL), "signal 9"),
                (lambda pid: os.kill(pid, signal.SIGSTOP), "stopped or hung"),
                (lambda pid: rig.fault(pid, "hang"), "stopped or hung"),
                (lambda pid: rig.fault(pid, "crash"), "signal 11"),
            ]:
                harm(pid := rig.worker(victim))
                assert reason in (await rig.next("replacing the worker", device=victim))["reason"]
                assert not alive(pid)
                await rig.next("self-test passed", device=victim)
                await rig.mines(victim, other)
            await rig.stop(pool)
    assert [summary["restarts"] for summary in rig.seen("final summary")] == [4, 0]


async def test_a_change_of_pool_is_logged_though_the_worker_dies_in_it(tmp_path):
    async with (
        LocalPool(TOY, **FAST) as old,
        LocalPool(TOY, **FAST) as new,
        Rig(tmp_path, {"pools": [entry(old)]}) as rig,
    ):
        (device,) = await rig.devices(1)
        await rig.mines(device)
        os.kill(rig.worker(device), signal.SIGSTOP)
        rig.reload({"pools": [entry(new, name="new")]})
        await rig.until(lambda: new.miners)
        os.kill(rig.worker(device), signal.SIGKILL)
        await rig.mines(device, pool="new")
        await rig.stop(old, new)
    assert [event["pool"] for event in rig.seen("switched")] == ["new"]


async def test_restarts_and_reloads_never_search_a_job_twice(tmp_path):
    """One job throughout, so only the span allocator keeps the searches apart."""
    async with LocalPool(TOY, target=2**238, job_interval=3600) as pool:
        config = {"pools": [entry(pool)]}
        async with Rig(tmp_path, config, env=TWO_DEVICES) as rig:
            first, second = await rig.devices(2)
            await rig.mines(first, second)
            os.kill(rig.worker(first), signal.SIGKILL)
            await rig.next("self-test passed", device=first)
            rig.reload(config | {"devices": labelled("a", "b")})
            await rig.next("self-test passed", device=second)
            await rig.mines(first, second, first, second)
            await rig.stop(pool)
    assert len(pool.jobs) == 1


@pytest.mark.parametrize(("mode", "reason"), [("lie", "results were wrong"), ("quiet", "its rate implies")])
async def test_a_card_with_bad_results_is_named_retested_and_parked(tmp_path, mode, reason):
    async with LocalPool(TOY, **FAST) as pool:
        config = {"pools": [entry(pool)], "devices": labelled("a", "b")}
        async with Rig(tmp_path, config, env=TWO_DEVICES) as rig:
            bad, good = await rig.devices(2)
            await rig.mines(bad, good)
            rig.fault("a", mode)
            assert reason in (await rig.next("the device gives bad results", device=bad))["reason"]
            assert "self-test" in (await rig.next("the device cannot mine toy", device=bad))["reason"]
            await rig.mines(good)
            assert not alive(rig.worker(bad))

            rig.fault("a", "sound")
            rig.reload(config)
            await rig.mines(bad)
            await rig.stop(pool)
    errors = [summary["hardware_errors"] for summary in rig.seen("final summary")]
    assert (errors[0] >= 5, errors[1]) == (mode == "lie", 0)


async def test_wrong_hashes_show_even_where_no_share_is_ever_found(tmp_path):
    async with (
        LocalPool(TOY, target=2**160, job_interval=0.3) as pool,
        Rig(tmp_path, {"pools": [entry(pool)]}) as rig,
    ):
        await rig.next("job started", 3)
        rig.fault("a", "lie")
        await rig.next("hardware error")
        assert (await rig.stop(pool))["found"] == 0
    assert not rig.seen("pool notice")  # Such as one that the difficulty was ignored.


async def test_shares_arrive_in_time_though_the_checker_cannot_keep_up(tmp_path):
    """Checked in order of arrival, the shares of the fourth block would wait for ten more."""
    async with (
        LocalPool(TOY, target=2**247, job_interval=1, clean_jobs=True) as pool,
        Rig(tmp_path, {"pools": [entry(pool)]}, env={"TOY_CHECK_SECONDS": "0.025"}) as rig,
    ):
        await rig.until(lambda: len({share.job.id for share in pool.shares}) >= 4)


async def test_the_checkers_death_loses_no_share(tmp_path):
    async with LocalPool(TOY, target=2**237, job_interval=3600) as pool:
        config = {"pools": [entry(pool)], "mining": {"worker_timeout": "3s"}}
        async with Rig(tmp_path, config) as rig:
            await rig.next("share accepted")
            for number in (signal.SIGKILL, signal.SIGSTOP):
                os.kill(rig.checker(), number)
                await rig.next("checker started")
                await rig.next("share accepted")
            totals = await rig.stop(pool, number=signal.SIGINT)
    assert all("hashrig stopped" in reason for reason in totals["reasons"])


@pytest.mark.parametrize("number", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
async def test_stopped_and_hung_children_end_with_the_supervisor(tmp_path, number):
    async with LocalPool(TOY, **FAST) as pool:
        config = {"pools": [entry(pool)], "mining": {"worker_timeout": "1h"}}
        async with Rig(tmp_path, config, env=TWO_DEVICES) as rig:
            stopped, hung = await rig.devices(2)
            await rig.mines(stopped, hung)
            os.kill(rig.worker(stopped), signal.SIGSTOP)
            for _ in range(1000):  # Far more than the stopped worker's pipe holds.
                pool.new_job(clean=False)
                await asyncio.sleep(0.001)
            await rig.next("job started", 2, device=hung)
            rig.fault(rig.worker(hung), "hang")
            await rig.next("job started", device=hung)
            os.kill(rig.checker(), signal.SIGSTOP)
            if number == signal.SIGTERM:
                await rig.stop(pool)
            else:
                rig.process.kill()
                await until(lambda: not rig.survivors())


async def test_a_card_too_small_for_the_dataset_goes_on_to_a_pool_that_it_can_mine(tmp_path):
    async with LocalPool(TOY_DAG, **FAST) as big, LocalPool(TOY, **FAST) as small:
        pools = [entry(big, name="big"), entry(small, name="small")]
        async with Rig(tmp_path, {"pools": pools, "devices": labelled("tiny", "a")}, env=TWO_DEVICES) as rig:
            tiny, roomy = await rig.devices(2)
            await rig.mines(tiny, pool="small")
            await rig.mines(roomy, pool="big")
            await rig.stop(big, small)
    (refusal,) = rig.seen("the device cannot mine the pool big", device=tiny)
    assert refusal["reason"] == "the toy dataset needs 2 KiB, the device has 1000 B"


async def test_a_rig_that_can_mine_nothing_says_why_and_exits(tmp_path):
    kernel = tmp_path / "mine.cl"
    kernel.write_text("kernel void search() { oops; }")
    async with LocalPool(TOY) as pool:
        config = {"pools": [entry(pool)], "devices": [{"select": "cpu", "kernel": str(kernel)}]}
        async with Rig(tmp_path, config) as rig:
            assert await rig.ended() == 1
    assert "oops" in rig.seen("cannot go on")[0]["problems"][1]
    assert not rig.survivors()


async def test_mining_goes_on_when_the_disk_will_not_take_a_light_cache(tmp_path):
    """The limit on file size lets compiled kernels through, but not the cache of 1 MiB."""
    launcher = ["bash", "-c", 'ulimit -f 1000; exec "$@"', "-"]
    async with (
        LocalPool(TOY_DAG, **FAST) as pool,
        Rig(tmp_path, {"pools": [entry(pool)]}, launcher=launcher) as rig,
    ):
        await rig.next("share accepted")
        os.kill(rig.checker(), signal.SIGKILL)
        pool.set_epoch(1)
        await rig.until(lambda: pool.shares[-1].work.epoch == 1)
        await rig.stop(pool)
    assert rig.seen("the light cache could not be stored", epoch=0)
    assert not list((tmp_path / "cache" / "datasets").glob("*.cache"))


async def test_mining_goes_on_where_the_usual_folders_cannot_be_written(tmp_path):
    (tmp_path / "home").write_text("a file, where even root cannot make a folder")
    names = ("HOME", "XDG_CACHE_HOME", "HASHRIG_CACHE_DIR", "HASHRIG_STATE_DIR")
    environment = dict.fromkeys(names, str(tmp_path / "home")) | {"TMPDIR": str(tmp_path)}
    async with (
        LocalPool(TOY_DAG, **FAST) as pool,
        Rig(tmp_path, {"pools": [entry(pool)]}, env=environment) as rig,
    ):
        await rig.next("share accepted")
        await rig.stop(pool)
    assert not rig.seen("replacing")


async def test_a_damaged_driver_cache_heals(tmp_path):
    async with LocalPool(TOY, **FAST) as pool:
        for _ in range(2):
            async with Rig(tmp_path, {"pools": [entry(pool)]}) as rig:
                await rig.next("share accepted")
                await rig.stop()
            compiled = list((tmp_path / "cache" / "pocl").rglob("*.so"))
            assert compiled
            for file in compiled:
                file.write_bytes(b"damaged")
    assert len(rig.seen("replacing the worker")) <= 1


async def test_nothing_is_mined_with_a_checker_that_gets_a_known_answer_wrong(tmp_path):
    """The answer is of an epoch that is not mined, so the card cannot be tested on it."""
    async with (
        LocalPool(TOY_BAD_ANSWER, **FAST) as pool,
        Rig(tmp_path, {"pools": [entry(pool)]}) as rig,
    ):
        reason = (await rig.next("replacing the worker"))["reason"]
        assert (await rig.stop(pool))["found"] == 0
    assert "the toybad checker failed: it gets a known answer wrong: epoch nine" in reason
