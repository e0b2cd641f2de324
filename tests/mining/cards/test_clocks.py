"""A running miner sets its cards' clocks, and puts back what it found."""

import signal

import pytest

from hashrig.config.importers.command_line import rig_values
from hashrig.config.importers.miner_flags import read_flags
from hashrig.testing.pool import LocalPool
from tests.devices.hardware.conftest import API, FAST, ask, problems
from tests.mining.rig import entry
from tests.mining.toy import TOY, TOY_DAG

CLOCKS = {
    "power_limit": "220 W",
    "toy": {"core_clock": 1700, "core_offset": "+150"},
    "toydag": {"core_clock": 1200, "memory_offset": 2000, "fan": "70%"},
}
AT_TOY = {"milliwatts": 220_000, "core_lock": 1700, "core_offset": 150}
AT_TOY_DAG = {"milliwatts": 220_000, "core_lock": 1200, "memory_offset": 2000, "fan0": 70, "fan1": 70}


def config(*pools, clocks=CLOCKS, **keys):
    return {
        "pools": list(map(entry, pools)),
        "devices": [{"select": "gpu", "clocks": clocks}],
        "api": API,
        **keys,
    }


async def test_clocks_follow_the_algorithm_and_end_with_a_pause_an_exit_or_a_kill(hardware):
    card = hardware.nvidia
    async with LocalPool(TOY, **FAST) as plain, LocalPool(TOY_DAG, **FAST) as dag:
        async with hardware.rig(config(dag), "nvidia") as rig:
            await rig.next("share accepted")
            await rig.until(lambda: card.changed == AT_TOY_DAG)
            first, second = rig.seen("clocks set")
            assert ("memory_offset" in first, second["memory_offset"]) == (False, 2000)

            ask(rig, "api/v1/pause", "POST")
            await rig.until(lambda: not card.changed)
            ask(rig, "api/v1/resume", "POST")
            await rig.until(lambda: card.changed == AT_TOY_DAG)

            rig.reload(config(plain))
            await rig.until(lambda: card.changed == AT_TOY and plain.accepted)
            shown = {"power_limit": 220, "core_clock": 1700, "core_offset": 150}
            await rig.until(lambda: ask(rig)["devices"][0]["clocks"] == shown)
            await rig.stop(plain, dag)
        assert card.changed == {}

        async with hardware.rig(config(plain), "nvidia") as rig:
            await rig.until(lambda: card.changed == AT_TOY)
            rig.process.send_signal(signal.SIGKILL)
        assert card.changed == AT_TOY
        async with hardware.rig({"pools": [entry(plain)]}, "nvidia") as rig:
            await rig.next("clocks restored")
            assert card.changed == {}
            await rig.stop()


async def test_another_miners_flags_set_the_card_that_they_name(hardware):
    values = rig_values(read_flags(["--lock-cclock", "1700,1300,1400", "--cclock", "150", "--pl", "220"]), [])
    async with (
        LocalPool(TOY, **FAST) as pool,
        hardware.rig({"pools": [entry(pool)], **values}, "nvidia") as rig,
    ):
        await rig.until(lambda: hardware.nvidia.changed == AT_TOY and pool.accepted)
        await rig.stop(pool)
    assert hardware.nvidia.changed == {}


async def test_no_dataset_is_built_until_the_memory_offset_is_lifted(hardware):
    """The dataset is built while the other algorithm is mined, and its light cache has to be built first."""
    card, clocks = hardware.nvidia, {"memory_offset": 1500}
    hardware.env["HASHRIG_CACHE_DIR"] = str(hardware.folder / "cache")
    async with (
        LocalPool(TOY, **FAST) as plain,
        LocalPool(TOY_DAG, **FAST) as dag,
        hardware.rig(config(plain, dag, clocks=clocks), "nvidia") as rig,
    ):
        await rig.next("share accepted")
        assert card.calls == ["memory_offset 1500"]
        rig.reload(config(dag, plain, clocks=clocks))
        await rig.until(lambda: dag.accepted and len(card.calls) > 2)
        assert card.calls == ["memory_offset 1500", "memory_offset 0", "memory_offset 1500"]
        lifted, loaded = rig.seen("clocks restored")[0], rig.seen("self-test passed", algorithm="toydag")[0]
        assert rig.events.index(lifted) < rig.events.index(loaded)
        await rig.stop(plain, dag)


async def test_wrong_results_bring_stock_clocks_and_other_rates_before_any_parking(hardware):
    card, prices = hardware.nvidia, hardware.folder / "prices.json"
    prices.write_text("prices: [{algorithm: toy, btc_per_day: 1, per: MH/s}]")
    profit = {"feeds": [{"kind": "file", "file": str(prices)}], "benchmark_time": "1s"}
    async with LocalPool(TOY, **FAST) as pool, hardware.rig(config(pool, profit=profit), "nvidia") as rig:
        (device,) = await rig.devices(1)
        await rig.until(lambda: rig.seen("rate measured"))
        rig.fault(rig.worker(device), "lie")
        await rig.next("the device fails at its clocks; going back to stock")
        await rig.next("self-test passed")
        assert card.changed == {"milliwatts": 220_000}
        await rig.until(lambda: len(list(hardware.folder.glob("state/rates/toy-*.json"))) == 2)
        assert problems(rig)["clocks_at_stock"] == "Card 0 failed at its clocks for toy, and is back at stock"
        assert not rig.seen("the device cannot mine")

        rig.fault("a", "lie")
        await rig.next("the device cannot mine toy")
        await rig.until(lambda: not card.changed)
        rig.fault("a", "sound")
        ask(rig, "api/v1/resume", "POST")
        await rig.until(lambda: card.changed == AT_TOY)
        await rig.stop(pool)


async def test_a_missing_right_is_one_warning_and_the_other_card_is_set(hardware):
    hardware.nvidia.root, amd = 0, hardware.add_amd("rdna2")
    clocks = {"power_limit": 150, "target_temperature": 50, "toydag": {"core_clock": 1200}}
    async with (
        LocalPool(TOY, **FAST) as plain,
        LocalPool(TOY_DAG, **FAST) as dag,
        hardware.rig(config(plain, clocks=clocks), "nvidia", "amd") as rig,
    ):
        cards = await rig.devices(2)
        await rig.mines(*cards)
        rig.reload(config(dag, clocks=clocks))
        await rig.until(lambda: len(rig.seen("self-test passed", algorithm="toydag")) == 2)
        await rig.mines(*cards)
        await rig.until(lambda: amd.changed.get("s") == {0: [500], 1: [1200]} and amd.state["pwm1"] > 165)
        (warning,) = rig.seen("clocks not")
        assert (warning["device"], warning["settings"]) == (cards[0], ["power_limit", "target_temperature"])
        assert "only root" in warning["reason"]
        assert "only root" in problems(rig)["clocks_refused"]
        await rig.stop(plain, dag)
    assert (hardware.nvidia.calls, amd.changed) == ([], {})


@pytest.mark.full
async def test_a_driver_that_hangs_holds_up_neither_the_shares_nor_the_exit(hardware):
    hardware.nvidia.hangs = 1
    async with LocalPool(TOY, **FAST) as pool, hardware.rig(config(pool), "nvidia") as rig:
        await rig.next("share accepted")
        await rig.stop(pool)
    assert hardware.nvidia.calls == []
