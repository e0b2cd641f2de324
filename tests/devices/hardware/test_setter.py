"""Each setting of each kind of card, against the stand-in drivers."""

import errno
import json
import random
from functools import partial

import pytest

from hashrig.devices.hardware.clocks.fan_target import FanTarget
from hashrig.devices.hardware.clocks.setter import ClockSetter
from hashrig.process.calls import SERVER, call
from hashrig.process.child import Child
from tests.devices.hardware import amd, nvidia
from tests.support import ROOT

EVERYTHING = {
    "power_limit": 220,
    "fan": 70,
    "core_clock": 1200,
    "memory_clock": 5001,
    "core_offset": -100,
    "memory_offset": 2000,
}
_setters = {}


def apply_in_child(vendor, *request):
    """Runs in a child that has the stand-in drivers."""
    pci = {"nvidia": nvidia.PCI, "amd": amd.PCI}[vendor]
    outcome = _setters.setdefault(vendor, ClockSetter(pci, vendor)).apply(*request)
    return {name: str(why) for name, why in (outcome.refused | outcome.not_restored).items()}, outcome.repeat


class Process:
    """Calling it applies settings, and returns the reasons for those that were refused."""

    def __init__(self, child):
        self.child = child

    async def __call__(self, vendor, for_dataset=False, **wanted):
        refused, self.repeat = await call(
            self.child, partial(apply_in_child, vendor, wanted, for_dataset), 60
        )
        return refused


@pytest.fixture
async def start(hardware):
    children = []

    async def start():
        children.append(await Child.start(SERVER, hardware.env | {"PYTHONPATH": str(ROOT)}))
        return Process(children[-1])

    yield start
    for child in children:
        await child.end()


@pytest.fixture
async def apply(start):
    return await start()


async def test_nvidia_takes_every_setting_in_a_safe_order_and_gets_its_own_back(hardware, apply):
    card = hardware.nvidia
    assert await apply("nvidia") == {}
    assert card.calls == []
    assert await apply("nvidia", **EVERYTHING) == {}
    made = ["milliwatts 220000", "fan0 70", "fan1 70", "core_lock 1200", "memory_lock 5001"]
    assert card.calls == [*made, "core_offset -100", "memory_offset 2000"]
    await apply("nvidia", **EVERYTHING)
    await apply("nvidia", for_dataset=True, **EVERYTHING)
    await apply("nvidia", **EVERYTHING)
    assert card.calls[7:] == ["memory_offset 0", "memory_offset 2000"]
    await apply("nvidia", **EVERYTHING | {"core_clock": 1800, "core_offset": 50})
    assert card.calls[9:] == ["core_offset 15", "core_lock 1800", "core_offset 50"]
    await apply("nvidia")
    assert card.calls[12:15] == ["memory_offset 0", "core_offset 15", "memory_lock 0"]
    assert card.changed == {}
    assert not list(hardware.folder.glob("state/clocks/*.json"))


async def test_what_nvidia_refuses_leaves_the_rest_and_no_earlier_value(hardware, apply):
    card = hardware.nvidia
    card.has_offsets = card.fans = 0
    await apply("nvidia", power_limit=200)
    assert await apply("nvidia", **EVERYTHING | {"power_limit": 371, "memory_clock": 404}) == {
        "power_limit": "371 W is outside the card's range of 100 to 370 W",
        "memory_clock": "404 MHz is outside the card's range of 405 to 9501 MHz",
        "fan": "the card has no fan of its own",
        "core_offset": "the card or its driver does not support it",
        "memory_offset": "the card or its driver does not support it",
    }
    assert (card.changed, apply.repeat) == ({"core_lock": 1200}, False)
    card.error = nvidia.GPU_IS_LOST
    assert (await apply("nvidia"), apply.repeat) == ({"core_clock": "NVML says: GPU is lost"}, True)
    card.error = 0
    assert (await apply("nvidia"), card.changed) == ({}, {})


async def test_a_fan_goes_back_to_the_driver_when_the_temperature_is_unknown(hardware, apply):
    card = hardware.nvidia
    card.temperature = 75
    await apply("nvidia", target_temperature=65)
    first = card.fan0
    await apply("nvidia", target_temperature=65)
    assert 60 < first < card.fan0 == card.fan1
    card.temperature = 0
    assert "no temperature" in (await apply("nvidia", target_temperature=65))["target_temperature"]
    assert (card.changed, apply.repeat) == ({}, True)


async def test_a_living_process_keeps_its_card_and_a_killed_one_is_undone_within_its_boot(hardware, start):
    card, first, second = hardware.nvidia, await start(), await start()
    await first("nvidia", **EVERYTHING)
    changed, calls = card.changed, card.calls
    assert await second("nvidia") == {}
    assert await second("nvidia", fan=90) == {"fan": "another hashrig has set this card"}
    assert card.calls == calls
    (file,) = hardware.folder.glob("state/clocks/*.json")
    left = file.read_text()
    await first.child.end()
    for void in (json.dumps(json.loads(left) | {"boot": "earlier"}), left[:-9]):
        file.write_text(void)
        await second("nvidia")
        assert (card.changed, file.exists()) == (changed, False)
    file.write_text(left)
    await second("nvidia", power_limit=150)
    assert card.changed == {"milliwatts": 150_000}
    await second("nvidia")
    assert card.changed == {}


@pytest.mark.parametrize(
    ("generation", "wanted", "expected"),
    [
        (
            "polaris",
            {"core_clock": 1150, "memory_clock": 2100, "fan": 60},
            {
                "s": {0: [300, 750], 1: [1077, 1000], 2: [1150, 1100], 3: [1150, 1150]},
                "m": {0: [300, 750], 1: [2100, 950]},
                "pwm1_enable": 1,
                "pwm1": 153,
            },
        ),
        (
            "rdna2",
            {"core_clock": 1250, "memory_clock": 1070, "power_limit": 120},
            {"s": {0: [500], 1: [1250]}, "m": {0: [97], 1: [1070]}, "power1_cap": 120_000_000},
        ),
        (
            "rdna4",
            {"core_offset": -300, "memory_clock": 1350, "fan": 45},
            {"offset": -300, "m": {0: [97], 1: [1350]}, "curve": [[25 + 15 * i, 45] for i in range(5)]},
        ),
    ],
)
async def test_each_amd_generation(hardware, apply, generation, wanted, expected):
    card = hardware.add_amd(generation)
    assert await apply("amd", **wanted) == {}
    assert card.changed == expected | {"level": "manual"}
    await apply("amd", for_dataset=True, **wanted)
    assert card.changed.keys() == expected.keys() - {"m"} | {"level"}
    seeded = random.Random(generation)
    for _ in range(15):
        some = {name: value - seeded.randrange(9) for name, value in wanted.items() if seeded.random() < 0.6}
        assert await apply("amd", **some) == {}
    await apply("amd", **wanted)
    assert card.changed == expected | {"level": "manual"}
    assert (await apply("amd"), card.changed) == ({}, {})


async def test_what_amd_refuses(hardware, apply):
    card = hardware.add_amd("rdna2")
    assert await apply("amd", core_offset=50, memory_offset=100, memory_clock=1076) == {
        "core_offset": "the card or its driver does not support it",
        "memory_offset": "AMD cards have no memory offset; give the whole memory_clock",
        "memory_clock": "1076 MHz is outside the card's range of 674 to 1075 MHz",
    }
    for watts, (card.error, words, repeat) in enumerate(
        [
            (errno.EACCES, "only root", False),
            (errno.EROFS, "only root", False),
            (errno.EINVAL, "refuses the value", False),
            (errno.EPERM, "amdgpu says: Operation not permitted", True),
        ],
        150,
    ):
        assert words in (await apply("amd", power_limit=watts))["power_limit"]
        assert (card.changed, apply.repeat) == ({}, repeat)
    card.error = 0
    (card.folder / "pp_od_clk_voltage").unlink()
    refused = await apply("amd", power_limit=watts, core_clock=1300)
    assert "amdgpu.ppfeaturemask" in refused.pop("core_clock")
    assert (refused, card.changed) == ({}, {"power1_cap": watts * 1_000_000})


class Cooler:
    """A card that warms or cools toward a temperature which depends on its fan."""

    def __init__(self, rise, lag):
        self.rise, self.lag, self.degrees, self.speed = rise, lag, 40.0, 0

    def limits(self):
        return 30, 100

    def set(self, speed, _):
        self.speed = speed
        self.degrees += (25 + self.rise * 60 / (speed + 20) - self.degrees) / self.lag


@pytest.mark.parametrize(("rise", "lag"), [(40, 8), (55, 15), (70, 40)])
def test_the_fan_holds_its_target_without_hunting(rise, lag):
    cooler, settled = Cooler(rise, lag), []
    control = FanTarget(cooler, lambda: round(cooler.degrees))
    for _ in range(400):
        control.set(65, None)
        settled.append((cooler.degrees, cooler.speed))
    degrees, speeds = zip(*settled[250:], strict=True)
    assert 64 <= min(degrees) <= max(degrees) <= 66
    assert max(speeds) - min(speeds) <= 8
