import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from hashrig.algorithm import Option
from hashrig.devices.trials.benchmark import Method
from hashrig.devices.trials.trial import Trial
from hashrig.devices.trials.tuner import Tuner, candidates
from hashrig.process.calls import ChildFailed
from tests.devices.trials.conftest import CARD, as_json

BRIEF = ("--seconds", 0.1)


def test_the_fastest_right_variant_is_stored_and_then_used(plugins):
    (result,) = as_json("tune", "-a", "dial", *BRIEF)["results"]
    errors = {variant["tuning"].get("mode"): variant["error"] for variant in result["variants"]}
    assert list(errors) == [None, "crash", "wrong", "lazy", "forge", "quick"]
    assert "crashed" in errors["crash"]
    assert "self-test" in errors["wrong"]
    assert "counted" in errors["lazy"]
    assert "false" in errors["forge"]
    stored = json.loads(Path(result["file"]).read_text())
    assert (stored["version"], stored["tuning"], stored["rate"]) == (1, {"mode": "quick"}, result["rate"])
    for flags, mode in ([], "quick"), (["--untuned"], "slow"):
        assert as_json("bench", "-a", "dial", *BRIEF, *flags)["results"][0]["tuning"]["mode"] == mode


def test_version_rolling_is_tuned_apart_and_a_failure_stores_nothing(plugins, tmp_path):
    hopeless, plain, rolling = as_json("tune", "-a", "hopeless", "-a", "rolling", *BRIEF, status=1)["results"]
    assert "no variant works" in hopeless["error"]
    assert (plain["version_rolling"], rolling["version_rolling"]) == (False, True)
    assert sorted(map(str, tmp_path.glob("state/tuning/*"))) == sorted([plain["file"], rolling["file"]])


@pytest.mark.full
def test_defaults_that_hang_are_replaced(plugins):
    (result,) = as_json("tune", "-a", "hanging", "--timeout", 10, *BRIEF)["results"]
    assert "did not answer within 10 s" in result["variants"][0]["error"]
    assert (result["default_rate"], result["tuning"]) == (None, {"mode": "quick"})


class Scripted:
    """Its rates are given: one for each measurement of `work_group` 32, and 100 for all others."""

    def __init__(self, *rates):
        self.rates = iter(rates)

    def call(self, _, trial, method):
        rate = next(self.rates) if trial.choices.tuning == {"work_group": 32} else 100
        if rate is None:
            raise ChildFailed("it broke")
        return SimpleNamespace(confirmation=None, speed=SimpleNamespace(rate=rate))


@pytest.mark.parametrize(
    ("rates", "tuning", "rate"),
    [
        ((150, 110, 112), {"work_group": 32}, 111),
        ((150, 130, 99), {}, 100),
        ((150, 150, None), {}, 100),
        ((100.2,), {}, 100),
    ],
)
def test_a_winner_must_win_again(rates, tuning, rate):
    default, best = Tuner(Scripted(*rates), Trial(CARD, "ethash"), Method(1, 1), print).search()
    assert (default.rate, best.tuning, best.rate) == (100, tuning, rate)


def test_a_range_is_tried_at_fractions_and_multiples_of_the_default():
    assert candidates(Option("n", "", (), between=(30, 160)), 100) == [30, 50, 75, 150, 160]
