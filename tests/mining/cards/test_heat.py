import asyncio

from hashrig.testing.pool import LocalPool
from tests.devices.hardware.conftest import API, FAST, ask
from tests.mining.rig import entry
from tests.mining.toy import TOY
from tests.support import hashrig


async def test_memory_and_junction_have_their_own_limits_and_are_shown(hardware):
    card = hardware.nvidia
    card.hotspot = 72
    async with LocalPool(TOY, **FAST) as pool:
        config = {"rig": "hot-rig", "pools": [entry(pool)], "api": API, "heat": {"junction": "95 C"}}
        async with hardware.rig(config, "nvidia") as rig:
            await rig.next("share accepted")
            sensors = ask(rig)["devices"][0]["sensors"]
            assert (sensors["memory_temperature"], sensors["junction_temperature"]) == (None, 72)

            card.memory_temperature, card.hotspot = 106, 96
            await rig.until(lambda: len(rig.seen("too hot")) == 2)
            limits = {
                event["sensor"]: (event["temperature"], event["limit"]) for event in rig.seen("too hot")
            }
            assert limits == {"memory": (106, 105), "junction": (96, 95)}
            card.memory_temperature, card.hotspot = 95, 84
            await rig.until(lambda: ask(rig)["totals"]["junction_temperature"] == 84)
            assert 'hashrig_memory_temperature_celsius{device="cpu-pocl-0",rig="hot-rig"} 95' in ask(
                rig, "metrics"
            )
            shown = await asyncio.to_thread(hashrig, "status", "--rig", "hot-rig", env=hardware.env)
            assert "60C mem 95C jct 84C" in shown.stdout
            assert not rig.seen("no longer too hot")

            card.memory_temperature = 94
            await rig.next("no longer too hot")
            await rig.next("share accepted")
            await rig.stop(pool)
    assert rig.seen("final summary")[0]["memory_temperature"] == 94
