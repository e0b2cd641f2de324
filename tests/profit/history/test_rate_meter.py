from hashrig.config import DeviceSettings
from hashrig.devices.hardware.sensors import Reading
from hashrig.mining.snapshot import DeviceStatus, HashTotals, PoolOptions, Shares
from hashrig.profit.history.rate_meter import RateMeter
from hashrig.profit.history.rates import Rates
from hashrig.testing.conformance.kernel import default_device
from tests.profit.helpers import make_config


def test_a_first_rate_leaves_out_the_building_of_the_next_dataset(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(tmp_path))
    rates = Rates(
        make_config({"algorithm": "autolykos2"}, feeds=["whattomine"]), default_device(), DeviceSettings()
    )
    meter, hashes = RateMeter(rates, benchmark_time=4), 0
    # Each second's hashes, and whether a build was under way at its end.
    seconds = [(100, True), (100, True), (500, False), *[(1000, False)] * 4]
    for second, (done, building) in enumerate(seconds, 1):
        assert rates.get("autolykos2") is None
        hashes += done
        card = "gpu-0", 0, "A card", "mining", "", 1, "autolykos2", "main", done
        efforts = {"autolykos2": HashTotals(hashes, second)}
        options = PoolOptions(rates.device, rates.settings, 0, False, {}, {}, builds_dataset=building)
        meter.read(DeviceStatus(*card, efforts, Shares(0, 0, 0, 0, {}), 0, 0, Reading(), options))
    meter.saving.result()
    assert rates.get("autolykos2").rate == 1000
