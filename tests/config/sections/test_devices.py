import pytest

from hashrig.algorithm.choices import Choices
from hashrig.algorithm.plan import Limits
from hashrig.config import ConfigError, select_devices
from hashrig.devices.info import DeviceInfo
from tests.config.conftest import POOL

TWO_ALGORITHMS = POOL + "  - {url: 'other.invalid:1', algorithm: neoscrypt, user: ann}\n"


def device(index, device_id, name, platform="gpu", **keys):
    kind = "cpu" if device_id.startswith("cpu") else "gpu"
    pci = device_id if ":" in device_id else None
    return DeviceInfo(device_id, index, name, kind, platform, "1", Limits(1, 1), 1, pci=pci, **keys)


RIG = [
    device(0, "0000:01:00.0", "NVIDIA GeForce RTX 3080"),
    device(1, "0000:0a:00.0", "Radeon RX 580 [Polaris]"),
    device(2, "0000:00:02.0", "Intel UHD 630", integrated=True),
    device(3, "cpu-pocl-0", "Intel Xeon", "PoCL 6"),
    device(4, "cpu-pocl-1", "Intel Xeon", "PoCL 6"),
    device(5, "cpu-pocl-2", "Intel Xeon", "PoCL 3"),
    device(6, "cpu-intel-0", "Intel Xeon", "Intel"),
]


@pytest.mark.parametrize(
    ("entries", "mining"),
    [
        ("", [0, 1, 2]),
        ("{select: 1, enabled: no}", [0, 2]),
        ("{select: '*RTX\xa03080*', enabled: no}", [1, 2]),
        ("{select: integrated, enabled: false}", [0, 1]),
        ("{select: 1, intensity: 20}", [0, 1, 2]),
        ("{select: all, batch_time: 5ms}", [0, 1, 2]),
        ("{select: '*intel*', batch_time: 5ms}", [0, 1, 2]),
        ("{select: 1, enabled: false}, {select: GPU, batch_time: 5ms}", [0, 2]),
        ("{select: 1, enabled: true}, {select: all, enabled: false}", [1]),
        ("{select: all, enabled: false}, {select: 1, intensity: 20}", [1]),
        ("{select: cpu, enabled: true}", [0, 1, 2, 3, 4]),
        ("{select: cpu, algorithm: groestl}", [0, 1, 2, 3, 4]),
        ("0, 2", [0, 2]),
        ("{select: '*Arc*', optional: true, enabled: false}", [0, 1, 2]),
        ("{select: 9, optional: true}, {select: 1, optional: true}", [1]),
        ("0, {select: gpu, batch_time: 5ms}", [0]),
        ("0, {select: '*RX 580*', intensity: 20}", [0, 1]),
        ("all", [0, 1, 2]),
        ("cpu", [3, 4]),
        ("cpu-intel-0", [6]),
        ("'*rtx 30?0'", [0]),
        ("'Radeon RX 580 [Polaris]'", [1]),
        ("'0000:01:00.0'", [0]),
        ("'0A:00.0'", [1]),
        ("'00000000:0A:00.0'", [1]),
    ],
)
def test_which_devices_mine(load, entries, mining):
    chosen = select_devices(load(f"{POOL}devices: [{entries}]"), RIG)
    assert [found.index for found, _ in chosen] == mining


def test_with_no_gpu_one_cpu_runtime_mines(load):
    assert [found.index for found, _ in select_devices(load(POOL), RIG[3:])] == [3, 4]
    assert select_devices(load(POOL), []) == []


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (
            "select: 0000:02:00.0",
            r"rig.yaml:6: devices\[0\].select: '0000:02:00.0' matches no device; .*RTX 3080",
        ),
        ("select: 9", "matches no device"),
        ("{select: gpu, enabled: off}", "rig.yaml:5: devices: leaves no device"),
    ],
)
def test_selections_that_cannot_work(load, entry, expected):
    with pytest.raises(ConfigError, match=expected):
        select_devices(load(f"{POOL}devices:\n  - {entry}"), RIG)


def test_the_narrower_entry_wins_key_by_key(load, tmp_path):
    (tmp_path / "mine.cl").touch()
    config = load(
        TWO_ALGORITHMS + "mining: {batch_time: 30ms}\ndevices:\n"
        "  - {select: 0, algorithm: NeoScrypt, batch_size: 4096, worksize: 128, kernel: mine.cl}\n"
        "  - {select: 1, batch_time: 5ms}\n"
        "  - {select: gpu, intensity: 20, tuning: {NEOSCRYPT: {work_group: 64, path: Portable}}}\n"
    )
    first, second, third = (settings for _, settings in select_devices(config, RIG))
    assert (first.algorithm, second.algorithm) == ("neoscrypt", None)
    assert (second.batch_time, third.batch_time) == (0.005, 0.03)
    assert first.for_algorithm("neoscrypt") == Choices(
        {"path": "portable"}, batch_size=4096, worksize=128, kernel=tmp_path / "mine.cl"
    )
    assert second.for_algorithm("neoscrypt") == Choices({"work_group": 64, "path": "portable"})
    assert third.for_algorithm("groestl") == Choices(intensity=20)


def test_flat_tuning_is_for_the_only_algorithm(load):
    config = load(POOL + "devices: [{select: all, tuning: {path: portable}}]")
    settings = select_devices(config, RIG)[0][1]
    assert settings.for_algorithm("groestl") == Choices({"path": "portable"})
    assert settings.for_algorithm("sha256d") == Choices()


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("tuning: {path: fast}", "tuning: the pools mine several algorithms"),
        (
            "algorithm: groestl, tuning: {workgroup: 64}",
            "tuning.workgroup: groestl has no option 'workgroup'; did",
        ),
        ("tuning: {groestl: {path: slow}}", "tuning.groestl.path: path must be one of: fast, portable"),
        ("tuning: {grostl: {path: fast}}", "did you mean 'groestl'"),
        ("tuning: {groestl: {}, GROESTL: {}}", "duplicate key"),
        ("algorithm: ethash", "algorithm: no pool mines ethash"),
        ("intensity: 20, xintensity: 4", "xintensity: sizes the batch, and so does intensity"),
        ("intensity: 32", "intensity: must be less than or equal to 31"),
        ("worksize: 64, tuning: {groestl: {work_group: 128}}", "worksize: is another name"),
        ("algorithm: groestl, kernel: absent.cl", "kernel: cannot read"),
        ("kernel: rig.yaml", "kernel: a kernel is for one algorithm"),
    ],
)
def test_entries_are_checked_against_the_algorithm(refusal, keys, expected):
    message = refusal(f"{TWO_ALGORITHMS}devices:\n  - {{select: 0, {keys}}}")
    assert message.startswith("rig.yaml:7: devices[0].")
    assert expected in message
