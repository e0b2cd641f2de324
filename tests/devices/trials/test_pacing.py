import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.algorithm import PlanError, Work
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.registry import Registry
from hashrig.devices.runtime.pacing import BatchSizer
from hashrig.devices.runtime.planning import plan_spec
from tests.devices.trials.conftest import CARD

SIZES = st.integers(1, 2**31)
TIMINGS = st.lists(st.tuples(SIZES, st.just(0.0) | st.floats(1e-9, 1e4)), max_size=20)


@given(SIZES, SIZES, st.floats(0.001, 2), TIMINGS)
def test_a_batch_is_whole_steps_within_the_plan_whatever_the_clock_says(step, largest, seconds, timings):
    sizer = BatchSizer(step, largest, seconds)
    for count, took in timings:
        before, count = sizer.size, min(count, sizer.size)
        sizer.record(count, took)
        assert 1 <= sizer.size <= min(largest, 4 * before)
        assert sizer.size % min(step, largest) == 0


@given(st.integers(1, 2**20), st.floats(0.001, 2), st.lists(st.floats(1, 1e11), min_size=1, max_size=3))
def test_it_settles_on_the_batch_time_after_any_change_of_speed(step, seconds, rates):
    sizer = BatchSizer(step, 2**31, seconds)
    for rate in rates:
        for _ in range(60):
            sizer.record(sizer.size, sizer.size / rate)
        assert abs(sizer.size - min(rate * seconds, 2**31)) <= step + sizer.size * 1e-6
        assert sizer.rate == pytest.approx(rate)


@given(SIZES, TIMINGS)
def test_a_fixed_batch_stays(fixed, timings):
    sizer = BatchSizer(64, 2**31, 0.015, fixed)
    for timing in timings:
        sizer.record(*timing)
    assert sizer.size == fixed


def test_the_end_of_a_range_does_not_shrink_the_batch():
    sizer = BatchSizer(1024, 2**31, 1)
    for _ in range(10):
        sizer.record(sizer.size, sizer.size / 2**20)
    sizer.record(10, 0.01)
    assert sizer.size == 2**20


def planned(name, **choices):
    plan = plan_spec(Registry().algorithm(name), CARD.limits, Work(b""), Choices(**choices)).plan()
    return plan, BatchSizer.for_plan(plan, CARD, Choices(**choices), 0.015).size


def test_sgminers_settings_keep_their_meaning():
    assert planned("sha256d", intensity=20)[1] == 2**20
    assert planned("sha256d", xintensity=3)[1] == 3 * CARD.shaders
    assert planned("sha256d", worksize=64, thread_concurrency=8192)[0].search[0].work_group == 64
    assert planned("neoscrypt", thread_concurrency=8192)[0].max_batch == 8192


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("intensity", 25),
        ("xintensity", 5000),
        ("batch_size", 10**8),
        ("worksize", 1024),
        ("thread_concurrency", 10**7),
    ],
)
def test_a_setting_past_the_plan_names_one_that_works(key, value):
    with pytest.raises(PlanError) as refused:
        planned("sha256d" if key == "worksize" else "neoscrypt", **{key: value})
    largest = int(re.search(r"the largest .*is (\d+)$", str(refused.value))[1])
    planned("sha256d" if key == "worksize" else "neoscrypt", **{key: largest})
    with pytest.raises(PlanError):
        planned("sha256d" if key == "worksize" else "neoscrypt", **{key: largest * 2})
