import subprocess
import sys

import pytest

from hashrig.devices.hardware.sensors import Reading, Sensors

PCI = "0000:f3:00.0"


def hwmon(**files):
    return {f"hwmon/hwmon4/{name}": value for name, value in files.items()}


@pytest.mark.parametrize("spelling", [PCI, "F3:00.0", "00000000:F3:00.0"])
def test_an_amd_card_is_found_by_its_address(rig, spelling):
    rig.sysfs("0000:f2:00.0", hwmon(temp1_input=30_000))
    rig.sysfs(PCI, hwmon(temp1_input=61_500, temp2_input=80_000, pwm1=102, pwm1_max=255))
    rig.sysfs(PCI, hwmon(power1_average=135_000_000, power1_cap=180_000_000))
    rig.sysfs(PCI, hwmon(freq1_input=1_340_000_000, freq2_input=2_000_000_000))
    assert Sensors().read(spelling) == Reading(61.5, 135, 40, 1340, 2000, 180)


@pytest.mark.parametrize(
    ("sensors", "memory", "junction"),
    [
        ({"edge": 61_000, "junction": 75_000, "mem": 84_000}, 84, 75),
        ({"edge": 61_000, "junction": 75_000, "mem": 0}, None, 75),
        ({"pkg": 61_000, "vram": 70_000}, 70, None),
    ],
)
def test_further_temperatures_are_found_by_their_labels(rig, sensors, memory, junction):
    for number, (label, value) in enumerate(sensors.items(), 1):
        rig.sysfs(PCI, hwmon(**{f"temp{number}_label": label, f"temp{number}_input": value}))
    assert Sensors().read(PCI) == Reading(61, memory_temperature=memory, junction_temperature=junction)


def test_an_intel_card_gives_watts_from_its_energy_counter(rig):
    rig.sysfs(PCI, hwmon(temp2_input=55_000, energy1_input=5_000_000, power1_max=190_000_000, fan1_input=900))
    rig.sysfs(PCI, {"drm/card1/gt_act_freq_mhz": 2400})
    sensors = Sensors()
    assert sensors.read(PCI) == Reading(temperature=55, core_mhz=2400, power_limit=190)
    rig.sysfs(PCI, hwmon(energy1_input=5_001_000))
    assert sensors.read(PCI).watts > 0
    rig.sysfs(PCI, hwmon(energy1_input=0))
    assert sensors.read(PCI).watts is None


@pytest.mark.parametrize("junk", ["", "N/A", "511000", "9" * 400, "é"])
def test_one_bad_sensor_leaves_the_others(rig, junk):
    rig.sysfs(PCI, hwmon(temp1_input=junk, power1_input=9_000_000, fan1_input=1000, fan1_max=4000))
    rig.sysfs(PCI, {"hwmon/hwmon4/power1_average/unreadable": 1})
    assert Sensors().read(PCI) == Reading(watts=9, fan_percent=25)


@pytest.mark.parametrize("pci", [None, "", PCI, "cpu-pocl-0", "*"])
def test_no_sensors_is_no_error(rig, pci):
    assert Sensors().read(pci) == Reading()


def test_nvml_is_read_and_no_opencl_is_loaded(rig, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(rig.library("nvml.c", "libnvidia-ml.so.1").parent))
    script = (
        "import sys; from hashrig.devices.hardware.sensors import Sensors; s = Sensors();"
        "print(s.read('0000:01:00.0'), s.read('0000:02:00.0'), 'pyopencl' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == f"{Reading(64.0, 312.5, None, 1980.0, 2619.0, 700.0)} {Reading()} False\n"
