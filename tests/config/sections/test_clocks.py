import re

import pytest

from hashrig.config import load_config, select_devices
from hashrig.config.provenance import value_origins
from hashrig.profit.history.rates import Rate, Rates
from tests.config.conftest import POOL, REGISTRY
from tests.support import ROOT
from tests.test_stored_formats import CARD


def settings_of(config):
    ((_, settings),) = select_devices(config, [CARD])
    return settings


def test_the_algorithm_and_the_narrower_entry_win_key_by_key(load):
    config = load(
        POOL
        + """devices:
  - {select: 0, clocks: {KawPoW: {core_offset: -50 MHz}, groestl: {target_temperature: 60 °C}}}
  - select: all
    clocks:
      power_limit: 220W
      fan: 70 %
      kawpow: {power_limit: 250.0, core_offset: +100, memory_offset: 0}
      etchash:
"""
    )
    clocks_for = settings_of(config).clocks_for
    assert clocks_for("etchash") == {"power_limit": 220, "fan": 70}
    assert clocks_for("groestl") == {"power_limit": 220, "target_temperature": 60}
    assert clocks_for("kawpow") == {"power_limit": 250, "fan": 70, "core_offset": -50, "memory_offset": 0}
    origins = {line.path[1:]: line.origin for line in value_origins(config, REGISTRY)}
    assert origins[0, "clocks", "kawpow", "core_offset"].line == 6
    assert origins[1, "clocks", "fan"].line == 10


def test_a_layer_may_replace_a_fixed_fan_by_a_target(files):
    base = POOL + "devices: [{select: all, clocks: {fan: 70, power_limit: 200}}]"
    own = "extends: base.yaml\ndevices+: [{select: all, clocks: {target_temperature: 60}}]"
    files({"base.yaml": base, "rig.yaml": own})
    settings = settings_of(load_config("rig.yaml", REGISTRY))
    assert settings.clocks_for("groestl") == {"power_limit": 200, "target_temperature": 60}


@pytest.mark.parametrize(
    ("clocks", "message"),
    [
        ("{power_limt: 220}", "clocks.power_limt: unknown key; did you mean 'power_limit'?"),
        ("{kawpow: {core_clok: 1}}", "clocks.kawpow.core_clok: unknown key; did you mean 'core_clock'?"),
        ("{kawpov: {fan: 50}}", "clocks.kawpov: unknown algorithm 'kawpov'"),
        ("{kawpow: {fan: 50}, KAWPOW: {fan: 60}}", "kawpow already has a section here"),
        ("{power_limit: 70%}", "clocks.power_limit: expected a whole number of W"),
        ("{core_clock: 1.000}", "clocks.core_clock: expected a whole number of MHz"),
        ("{core_clock: -200}", "clocks.core_clock: must be greater than or equal to 1"),
        ("{fan: 101}", "clocks.fan: must be less than or equal to 100"),
        ("{fan: 50, target_temperature: 60}", "clocks.target_temperature: sets the fans, and so does fan"),
        ("220", "clocks: expected a section"),
    ],
)
def test_mistakes_are_named(refusal, clocks, message):
    assert message in refusal(f"{POOL}devices: [{{select: all, clocks: {clocks}}}]")


def test_the_manuals_example(load):
    example = re.search("```yaml\n(.*?)```", (ROOT / "docs/clocks.md").read_text(), re.DOTALL)[1]
    assert load(POOL + example).devices[1].clocks.by_algorithm["etchash"].memory_offset == 1400


def test_rates_are_kept_apart_by_clocks_but_not_by_fans(load, tmp_path, monkeypatch):
    monkeypatch.setenv("HASHRIG_STATE_DIR", str(tmp_path))
    config = load(POOL)

    def rates(or_stock=False, **clocks):
        return Rates(config, CARD, settings_of(config), {"groestl": clocks}, or_stock)

    for stored, rate in (rates(), 1), (rates(power_limit=200), 2):
        stored.set("groestl", Rate(rate=rate))
        stored.save("groestl")
    assert [each.get("groestl").rate for each in (rates(fan=50), rates(True, power_limit=200))] == [1, 2]
    borrowing = rates(True, power_limit=150)
    assert borrowing.get("groestl").rate == 1
    borrowing.save("groestl")
    assert rates(power_limit=150).get("groestl") is None
