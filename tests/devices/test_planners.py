"""Every planner, over devices from 128 MiB to 192 GiB."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hashrig.algorithm import DoesNotFit, Limits, PlanError, Work
from hashrig.algorithm.choices import Choices
from hashrig.algorithm.plan import MAX_HEADERS, PATH
from hashrig.devices.info import DeviceInfo
from hashrig.devices.pacing import fixed_batch
from hashrig.devices.planning import epochs_left, make_recipe
from hashrig.text import format_bytes
from tests.kernels.trial import NAMES, REGISTRY

MIB, GIB = 2**20, 2**30
SCRATCH_FOR_EACH_HASH = {"neoscrypt": 32768}


@st.composite
def devices(draw):
    memory = min(192 * GIB, draw(st.integers(128 * MIB, 256 * MIB)) << draw(st.integers(0, 10)))
    vendor = draw(st.sampled_from(["nvidia", "amd", "intel", "apple", "other"]))
    return Limits(
        memory=memory,
        max_buffer=memory // draw(st.sampled_from([1, 2, 4, 7])),
        local_memory=draw(st.sampled_from([16384, 32768, 49152, 65536, 2 * MIB])),
        max_work_group=draw(st.sampled_from([64, 192, 256, 1024, 8192])),
        compute_units=draw(st.integers(1, 512)),
        address_bits=draw(st.sampled_from([64, 32])),
        gpu=vendor != "other",
        vendor=vendor,
        compute_capability=(draw(st.integers(3, 12)), 0) if vendor == "nvidia" else (0, 0),
    )


def tunings(algorithm):
    def values(option):
        if option.between:
            low, high = option.between
            return st.integers(low, high) | st.integers(low, min(high, 100_000))
        return st.sampled_from(option.values)

    return st.fixed_dictionaries({}, optional={o.name: values(o) for o in (PATH, *algorithm.options)})


def recipe_for(name, limits, epoch=0, rolling=False, **choices):
    return make_recipe(REGISTRY.algorithm(name), limits, Work(b"", epoch), Choices(**choices), rolling)


def advice(refusal):
    found = re.search(r"the largest (?:(\w+) that works )?is (\d+)", str(refusal))
    return found and (found[1] or "work_group", int(found[2]))


def assert_fits(plan, recipe):
    limits, epoch = recipe.request.limits, recipe.request.epoch
    sizes = {buffer.name: buffer.size for buffer in plan.buffers}
    assert sum(sizes.values()) <= min(limits.memory, 2**limits.address_bits - 1)
    assert all(0 < size <= limits.max_buffer for size in sizes.values())
    assert 1 <= plan.headers <= MAX_HEADERS
    assert 1 <= plan.batch_step <= plan.max_batch
    for launch in (*plan.search, *(setup.launch for setup in plan.setup)):
        assert launch.work_group <= limits.max_work_group
        assert set(launch.buffers) <= set(sizes)
    for launch in plan.search:
        assert launch.global_size(plan.max_batch) < 2**32
        if each := SCRATCH_FOR_EACH_HASH.get(recipe.algorithm.name):
            assert sum(sizes.values()) >= launch.global_size(plan.max_batch) // launch.lanes * each
    if epoch:
        assert sum(b.size for b in plan.buffers if b.role == "dataset") >= epoch.dataset_bytes


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=150)
@given(st.data(), devices(), st.integers(0, 1200), st.booleans())
def test_a_plan_fits_or_the_refusal_leads_to_one_that_does(name, data, limits, epoch, rolling):
    tuning = data.draw(tunings(REGISTRY.algorithm(name)))
    for _ in range(len(tuning) + 2):
        recipe = recipe_for(name, limits, epoch, rolling, tuning=tuning)
        try:
            plan = recipe.plan()
            break
        except PlanError as error:
            refusal = error
        if isinstance(refusal, DoesNotFit):
            assert refusal.needs > refusal.has
            assert format_bytes(refusal.needs) in str(refusal)
            assert format_bytes(refusal.has) in str(refusal)
        if not advice(refusal):
            assert recipe.request.epoch, "only a dataset can be too large whatever the tuning"
            with pytest.raises(DoesNotFit):
                recipe_for(name, limits, epoch).plan()
            return
        option, value = advice(refusal)
        tuning = {**tuning, option: value}
    else:
        pytest.fail(f"the advice leads nowhere: {refusal}")
    assert_fits(plan, recipe)
    again = recipe_for(name, limits, epoch, rolling, tuning=plan.tuning).plan()
    assert (again.search, again.buffers) == (plan.search, plan.buffers)


@pytest.mark.parametrize("name", NAMES)
@given(devices())
def test_without_tuning_only_a_dataset_is_refused(name, limits):
    recipe = recipe_for(name, limits)
    if recipe.request.epoch and limits.memory < recipe.request.epoch.dataset_bytes * 1.02:
        limits = replace(limits, memory=GIB)
        with pytest.raises(DoesNotFit, match="epoch 0"):
            recipe.limited(limits).plan()
    else:
        assert_fits(recipe.plan(), recipe)


@given(devices())
def test_the_largest_concurrency_is_the_largest(limits):
    with pytest.raises(DoesNotFit) as refusal:
        recipe_for("neoscrypt", limits, thread_concurrency=2**31).plan()
    _, largest = advice(refusal.value)
    plan = recipe_for("neoscrypt", limits, thread_concurrency=largest).plan()
    assert plan.max_batch == largest
    with pytest.raises(DoesNotFit):
        recipe_for("neoscrypt", limits, thread_concurrency=largest + plan.tuning["work_group"]).plan()


def test_a_scratch_size_that_wraps_to_zero_in_32_bits():
    with pytest.raises(DoesNotFit, match=r"needs 3\d.* GiB, the device has 2.* GiB; the largest concurrency"):
        recipe_for("neoscrypt", Limits(2 * GIB, GIB, address_bits=32), thread_concurrency=2**20).plan()


@pytest.mark.parametrize("key", ["batch_size", "intensity", "xintensity"])
def test_no_fixed_batch_outruns_the_scratch(key):
    limits = Limits(2 * GIB, GIB, compute_units=10)
    info, plan = DeviceInfo("", 0, "", "gpu", "", "", limits, 0, 640), recipe_for("neoscrypt", limits).plan()
    with pytest.raises(PlanError) as refusal:
        fixed_batch(plan, info, Choices(**{key: 30 if key == "intensity" else 2**30}))
    _, largest = advice(refusal.value)
    assert fixed_batch(plan, info, Choices(**{key: largest})) <= plan.max_batch
    with pytest.raises(PlanError):
        fixed_batch(plan, info, Choices(**{key: largest + 1}))


def test_the_last_epoch_of_a_card():
    last = REGISTRY.algorithm("ethash").dataset.epoch(370)
    limits = Limits(last.dataset_bytes + last.cache_bytes, GIB)
    assert [epochs_left(recipe_for("ethash", limits, n), 8) for n in (362, 363, 370)] == [None, 7, 0]
