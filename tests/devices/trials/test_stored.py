from dataclasses import replace

import pytest

from hashrig.algorithm import Work
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.registry import Registry
from hashrig.devices.runtime import planning, tuned
from hashrig.devices.runtime.planning import plan_spec
from tests.devices.trials import dial
from tests.devices.trials.conftest import CARD

pytestmark = pytest.mark.usefixtures("plugins")


def spec(algorithm=dial.DIAL, epoch=0, **choices):
    return plan_spec(algorithm, CARD.limits, Work(b"", epoch), Choices(**choices))


def applied(card=CARD, algorithm=dial.DIAL, epoch=0, **choices):
    notices = []
    best, rate = tuned.apply(card, spec(algorithm, epoch, **choices), Choices(**choices), notices.append)
    return best.request.tuning, rate, " ".join(notices)


@pytest.fixture
def file():
    return tuned.save(CARD, spec(), {"mode": "quick"}, 5.0)


def test_it_serves_every_card_of_the_model_and_no_other(file):
    assert applied(replace(CARD, id="another", index=1)) == ({"mode": "quick"}, 5.0, "")
    assert applied(replace(CARD, name="Another model")) == ({}, None, "")


def test_the_operators_choices_win_and_void_the_rate(file):
    assert applied(tuning={"mode": "slow"}) == ({"mode": "slow"}, None, "")
    assert applied(tuning={"path": "portable"}) == ({"path": "portable"}, None, "")
    assert applied(tuning={"path": "fast"})[0] == {"path": "fast", "mode": "quick"}
    assert applied(intensity=4) == ({"mode": "quick"}, None, "")


def test_a_new_driver_drops_the_tuning_and_keeps_the_rate_as_a_yardstick(file):
    tuning, rate, notice = applied(replace(CARD, driver="2.0"))
    assert (tuning, rate) == ({}, 5.0)
    assert "from 1.0 to 2.0" in notice


def test_a_changed_kernel_drops_it(file, monkeypatch):
    monkeypatch.setattr(dial, "SOURCE", dial.SOURCE + "\n")
    tuning, rate, notice = applied()
    assert (tuning, rate) == ({}, None)
    assert "the kernel changed" in notice


def test_a_changed_prelude_keeps_it(file, monkeypatch):
    monkeypatch.setattr(planning, "PRELUDE", planning.PRELUDE + "#define NEW 1\n")
    assert applied() == ({"mode": "quick"}, 5.0, "")


def test_an_operators_kernel_has_tuning_of_its_own(file, tmp_path):
    (own := tmp_path / "own.cl").write_text(dial.SOURCE)
    assert applied(kernel=own) == ({}, None, "")


@pytest.mark.parametrize(
    ("old", "new"),
    [("}", ""), ('"version": 1', '"version": 2'), ("quick", "gone"), ("quick", "huge"), ("5.0", "NaN")],
)
def test_a_damaged_file_is_named(file, old, new):
    file.write_text(file.read_text().replace(old, new))
    tuning, rate, notice = applied()
    assert (tuning, rate) == ({}, None)
    assert str(file) in notice


def test_a_rate_from_a_small_dataset_is_no_yardstick_for_the_full_one():
    small, full = (Registry().algorithm("ethash", {"dataset": size}) for size in ("small", "full"))
    tuned.save(CARD, spec(small), {"work_group": 32}, 5.0)
    assert applied(algorithm=small, epoch=1) == ({"work_group": 32}, 5.0, "")
    assert applied(algorithm=full) == ({"work_group": 32}, None, "")
