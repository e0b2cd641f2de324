from dataclasses import replace

import pytest

from hashrig.config import config_from_values
from hashrig.devices.info import DeviceList, DriverProblem
from hashrig.mining.inventory import Inventory, take_inventory
from hashrig.testing.pool import LocalPool
from tests.config.conftest import REGISTRY
from tests.devices.hardware import amd, nvidia
from tests.devices.hardware.conftest import API, FAST, ask, problems
from tests.mining.rig import entry
from tests.mining.toy import TOY
from tests.test_stored_formats import CARD

GPU = replace(CARD, id=nvidia.PCI, pci=nvidia.PCI)
BUILT_IN = replace(CARD, id="0000:00:02.0", pci="0000:00:02.0", integrated=True)
CPU = replace(CARD, id="cpu-pocl-0", name="Ryzen", kind="cpu", pci=None)


@pytest.mark.parametrize(
    ("keys", "devices", "expected", "mining"),
    [
        ({"expected_cards": 1}, [GPU, CPU], Inventory(1), [GPU]),
        (
            {"expected_cards": 2},
            [GPU, BUILT_IN],
            Inventory(1, "found 1 of 2 expected cards; X broke"),
            [GPU, BUILT_IN],
        ),
        (
            {"devices": [nvidia.PCI, amd.PCI]},
            [GPU],
            Inventory(1, f"'{amd.PCI}' matches no device; X broke"),
            [GPU],
        ),
        ({"devices": [{"select": amd.PCI, "enabled": False}]}, [GPU], Inventory(1), [GPU]),
        ({"devices": [0, {"select": amd.PCI, "optional": True}]}, [GPU], Inventory(1), [GPU]),
        ({}, [CPU], Inventory(cpu_fallback=True), [CPU]),
        ({"devices": [0, 1]}, [GPU, CPU], Inventory(1, cpu_fallback=True), [GPU, CPU]),
        ({"devices": ["cpu"]}, [CPU], Inventory(), [CPU]),
        ({"devices": ["ryz*"]}, [CPU], Inventory(), [CPU]),
        ({}, [], Inventory(0, "there is no OpenCL device at all; X broke"), []),
    ],
)
def test_what_counts_as_missing(keys, devices, expected, mining):
    pool = {"url": "127.0.0.1:3333", "algorithm": "groestl", "user": "ann"}
    found = DeviceList(tuple(replace(d, index=i) for i, d in enumerate(devices)), (DriverProblem("X broke"),))
    inventory, selected = take_inventory(config_from_values({"pools": [pool], **keys}, REGISTRY), found)
    assert (inventory, [device.id for device, _ in selected]) == (expected, [device.id for device in mining])


async def test_the_rest_mine_while_a_card_is_missing_and_it_joins_when_it_returns(hardware):
    async with LocalPool(TOY, **FAST) as pool:
        config = {"pools": [entry(pool)], "api": API, "expected_cards": 2, "devices": [nvidia.PCI, amd.PCI]}
        async with hardware.rig(config, "nvidia", "-") as rig:
            await rig.next("share accepted")
            status = ask(rig)
            assert (status["health"]["level"], status["totals"]["gpus"]) == ("critical", 1)
            missing = f"Cards are missing: found 1 of 2 expected cards; '{amd.PCI}' matches no device"
            await rig.until(lambda: problems(rig) == {"cards_missing": missing})
            rig.reload(config | {"heat": {"pause_above": 85}})
            await rig.next("config reloaded")

            hardware.plug_in("nvidia", "amd")
            await rig.mines(*await rig.devices(2))
            await rig.until(lambda: problems(rig) == {})
            await rig.stop(pool)
    assert [summary["restarts"] for summary in rig.seen("final summary")] == [0, 0]


async def test_a_rig_whose_driver_is_gone_says_so(hardware):
    async with LocalPool(TOY, **FAST) as pool:
        config = {"pools": [entry(pool)], "api": API}
        async with hardware.rig(config | {"devices": ["gpu"]}, devices=1) as rig:
            await rig.until(lambda: rig.seen("cards are missing") and "cards_missing" in problems(rig))
            assert list(problems(rig)) == ["cards_missing", "not_mining"]
            for keys, expected in ({}, ["cpu_fallback"]), ({"devices": ["cpu"]}, []):
                rig.reload(config | keys)
                await rig.next("config reloaded")
                await rig.next("share accepted")
                await rig.until(lambda: list(problems(rig)) == expected)  # noqa: B023
            await rig.stop(pool)
        async with hardware.rig({"pools": [entry(pool)], "devices": ["gpu"]}, devices=1) as rig:
            assert await rig.ended() == 1
        assert "'gpu' matches no device" in str(rig.seen("cannot go on"))
