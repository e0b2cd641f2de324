"""HASHRIG_DEVICE_LIMITS."""

import json

import pytest

from hashrig.algorithm import Limits, Work
from hashrig.algorithm.choices import Choices
from hashrig.devices.discovery.lowering import VARIABLE, lowered, requested
from hashrig.devices.discovery.survey import survey
from hashrig.devices.info import DeviceInfo, usable_memory
from hashrig.devices.runtime.planning import plan_spec
from hashrig.errors import HashrigError
from tests.plugins.kernels.trial import NAMES, REGISTRY
from tests.support import hashrig

GIB = 2**30
HOPPER = Limits(usable_memory(80 * GIB), 20 * GIB, 48 << 10, 1024, 132, 64, True, "nvidia", (9, 0))
H100 = DeviceInfo("0000:01:00.0", 0, "H100", "gpu", "", "", HOPPER, 80 * GIB)


def h100_as(text, monkeypatch):
    monkeypatch.setenv(VARIABLE, text)
    return lowered(H100, requested())


def test_a_card_reports_a_smaller_ones_limits_under_another_name(monkeypatch):
    card = h100_as(" Capability = 8.6, memory=12 GiB, local_memory=32KiB,", monkeypatch)
    assert card.name == "H100 (as 8.6, 12 GiB, 32 KiB)"
    assert card.limits == Limits(47 * GIB // 4, 3 * GIB, 32 << 10, 1024, 132, 64, True, "nvidia", (8, 6))


@pytest.mark.parametrize("text", ["", "capability=12.0,memory=1TiB,max_buffer=1TiB,local_memory=1MiB"])
def test_no_limit_is_raised(text, monkeypatch):
    assert h100_as(text, monkeypatch) == H100


@pytest.mark.parametrize("text", ["memory=12", "memory", "capability=86", "cores=4"])
def test_a_mistake_is_named_and_not_blamed_on_a_driver(text, monkeypatch):
    monkeypatch.setenv(VARIABLE, text)
    with pytest.raises(HashrigError, match=f"{VARIABLE}: cannot use '{text.partition('=')[0]}'"):
        survey()


@pytest.mark.parametrize("name", NAMES)
def test_a_consumer_card_gets_a_fast_kernel(name, monkeypatch):
    limits = h100_as("capability=8.6,memory=12GiB", monkeypatch).limits
    plan = plan_spec(REGISTRY.algorithm(name), limits, Work(b""), Choices()).plan()
    assert all(launch.program.defines["FAST_NVIDIA"] for launch in plan.search)


@pytest.mark.parametrize(("name", "largest"), [("scrypt", 256), ("neoscrypt", 128)])
@pytest.mark.parametrize("capability", ["7.5", "8.6", "8.9"])
def test_only_hopper_is_given_more_local_memory_than_it_reports(name, largest, capability, monkeypatch):
    def plan(limits, **tuning):
        return plan_spec(REGISTRY.algorithm(name), limits, Work(b""), Choices(tuning)).plan()

    assert plan(HOPPER).tuning["work_group"] == 512
    with pytest.raises(HashrigError, match=f"local memory.*the largest work_group that works is {largest}"):
        plan(h100_as(f"capability={capability}", monkeypatch).limits, work_group=2 * largest)


def test_a_command_plans_within_the_limits():
    done = hashrig("bench", "-a", "sha256d", "--seconds", 0.1, "--json", env={VARIABLE: "memory=64MiB"})
    [result] = json.loads(done.stdout)["results"]
    assert ("(as 64 MiB, " in result["device_name"], result["error"]) == (True, None)
