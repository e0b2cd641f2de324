from dataclasses import replace

import pytest

from hashrig.algorithm import Cost
from hashrig.algorithm.choices import Choices
from hashrig.devices.trials import tuning_hint
from hashrig.devices.trials.ceilings import Ceilings
from tests.devices.toy import Card, toy

COST = Cost(logic_ops=1000, random_read_bytes=10, attainable=True)


@pytest.fixture
def measured(tmp_path, monkeypatch):
    """The devices that were measured. Each has the same ceilings."""
    devices = []
    monkeypatch.setenv("HASHRIG_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(
        tuning_hint, "measure_on", lambda device, *_: devices.append(device) or Ceilings(3e12, 0, 0, 3e11, 0)
    )
    return devices


def lowest(card, cost=COST, **choices):
    return tuning_hint.lowest_good_rate(card, replace(toy(), cost=cost), Choices(**choices), False)


def test_it_is_a_third_of_the_nearer_ceiling_which_is_measured_once(measured):
    assert lowest(Card(gpu=True)) == pytest.approx(1e9)
    assert lowest(Card(gpu=True), replace(COST, random_read_bytes=1000)) == pytest.approx(1e8)
    assert len(measured) == 1


def test_nothing_is_measured_where_it_would_mislead_or_disturb(measured):
    busy = Card(gpu=True)
    busy.mining = toy().planner(None)
    assert lowest(busy) is lowest(Card(gpu=False)) is lowest(Card(gpu=True), intensity=10) is None
    assert lowest(Card(gpu=True), replace(COST, attainable=False)) is lowest(Card(gpu=True), None) is None
    assert not measured
